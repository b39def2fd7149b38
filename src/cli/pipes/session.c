/* A Pipes task from start to end, and what it makes of the Hadoop job's settings. */
#include "cli/pipes/pipes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PIPES "mapreduce.pipes."
#define OLD_API(name) "org.apache.hadoop.mapred." name

enum { PROTOCOL_VERSION = 0, MOST_SPLIT_BYTES = 64 << 20, MOST_CLASS_BYTES = 4096 };

static void send_text(const char *text) {
    send_field(text, strlen(text));
}

static void send_status(const char *text, float share_done) {
    begin_message(STATUS);
    send_text(text);
    end_message(false);
    begin_message(PROGRESS);
    send_float(share_done);
    end_message(true);
}

static void send_counter(const char *group, const char *name, int64_t amount) {
    static int64_t next;
    begin_message(REGISTER_COUNTER);
    send_number(next);
    send_text(group);
    send_text(name);
    end_message(false);
    begin_message(INCREMENT_COUNTER);
    send_number(next++);
    send_number(amount);
    end_message(false);
}

static bool is_configured_as(const char *name, const char *usual) {
    return strcmp(configured(name, usual), usual) == 0;
}

// Hadoop would read a text as any class that it is told to.
static pair_form form_of(const char *key_class, const char *value_class, pair_form usual) {
    bool has_no_value = strcmp(configured(value_class, ""), WRITABLE("NullWritable")) == 0;
    const char *wrong = !is_configured_as(key_class, WRITABLE("Text")) ? key_class
                        : !has_no_value && !is_configured_as(value_class, WRITABLE("Text"))
                            ? value_class
                            : NULL;
    if (wrong)
        give_up("pairs cross Pipes as text, but %s is %s; leave it as Text", wrong,
                configured(wrong, ""));
    return has_no_value ? KEY_ONLY : usual;
}

// Pipes reads a map's output by these classes too.
static pair_form output_form(pair_form usual) {
    return form_of("mapreduce.job.output.key.class", "mapreduce.job.output.value.class", usual);
}

static void plan_map(record_layout *layout, task *work) {
    static char reducers_text[32];
    field split = {0};
    receive_field(&split, MOST_SPLIT_BYTES);
    free(split.data);
    int64_t reducers = receive_number();
    if (!receive_number())
        give_up("Hadoop must read the input; add -D " PIPES "isjavarecordreader=true");
    expect_message(SET_INPUT_TYPES);
    receive_field(&layout->key_class, MOST_CLASS_BYTES);
    receive_field(&layout->value_class, MOST_CLASS_BYTES);
    const char *delimiter = configured(RECORD_DELIMITER, "");
    if (strcmp(layout->key_class.data, WRITABLE("LongWritable")) == 0 &&
        strcmp(layout->value_class.data, WRITABLE("Text")) == 0 &&
        !strstr(configured("mapred.input.format.class", ""), "SequenceFile"))
        layout->ending = *delimiter ? delimiter : "\n";

    bool we_reduce = reducers && !is_configured_true(PIPES "isjavareducer");
    layout->output = output_form(we_reduce ? TAB_IN_VALUE : TAB_BETWEEN);
    if (we_reduce && is_configured_as(PIPES "partitioner", OLD_API("lib.HashPartitioner")))
        layout->parts = reducers;
    snprintf(reducers_text, sizeof reducers_text, "%" PRId64, reducers);
    work->reducers = layout->parts || !reducers ? reducers_text : NULL;
    work->reads_sequence = !layout->ending;
    work->input_name = configured("mapreduce.map.input.file", NULL);
}

static void plan_reduce(record_layout *layout) {
    // The part, which is always 0, and whether Hadoop writes, which the configuration says too.
    receive_number();
    receive_number();
    layout->input = form_of("mapreduce.map.output.key.class", "mapreduce.map.output.value.class",
                            is_configured_true(PIPES "isjavamapper") ? TAB_BETWEEN : TAB_IN_VALUE);
    layout->output = output_form(TAB_BETWEEN);
}

static void plan(record_layout *layout, task *work) {
    expect_message(START);
    int64_t version = receive_number();
    if (version != PROTOCOL_VERSION)
        give_up("Hadoop speaks version %" PRId64 " of Pipes, and warpmill only %d; use Streaming",
                version, PROTOCOL_VERSION);
    receive_configuration();
    // Hadoop would drop the output, and call the job a success.
    if (!is_configured_true(PIPES "isjavareducer") &&
        !is_configured_true(PIPES "isjavarecordwriter"))
        give_up("Hadoop must write the output; add -D " PIPES "isjavarecordwriter=true");
    message kind = receive_message();
    if ((work->is_map = layout->is_map = kind == RUN_MAP))
        plan_map(layout, work);
    else if (kind == RUN_REDUCE)
        plan_reduce(layout);
    else
        refuse_message(kind);
}

static int choose_job(const char *program, task *work) {
    const char *pack = own_pack();
    work->job_name = configured(work->is_map ? "warpmill.map.job" : "warpmill.reduce.job",
                                configured("warpmill.job", pack ? pack : program));
    if (!work->job_name)
        return complain(EXIT_WRONG_CALL, "Pipes has named no job; add -D warpmill.job=JOB");
    if (work->given.debug)
        return complain(EXIT_WRONG_CALL, "a Pipes task cannot restart for warpmill.debug; try the "
                                         "job with `warpmill task --debug`");
    if (remove_option(&work->given, "--reducers"))
        return complain(EXIT_WRONG_CALL, "in place of warpmill.reducers, give Pipes -reduces N");
    return 0;
}

int serve_pipes(const char *program) {
    static const task_reporter reporter = {send_status, send_counter};
    task work = {.reporter = &reporter};
    record_layout layout = {0};
    // This comes first, since Hadoop waits for ever for a child that ends without connecting.
    connect_to_hadoop();
    shake_hands();
    plan(&layout, &work);
    int exit_status = read_configured_call(work.is_map, &work.given);
    if (exit_status == 0)
        exit_status = choose_job(program, &work);
    if (exit_status == 0)
        exit_status = open_task(&work);
    if (exit_status == 0) {
        start_relaying(&layout);
        exit_status = run_task(&work);
    }
    if (exit_status != 0)
        _exit(exit_status);
    // Hadoop gives a reduce task with no input a reporter that fails on counters.
    if (!finish_relaying())
        report_counters(&work);
    allow_parting();
    begin_message(DONE);
    end_message(true);
    return close_task(&work, 0);
}
