/* Relays records between Hadoop's messages and the task's standard streams. */
#include "cli/pipes/pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FIELD_BYTES = 1 << 30, PIPE_BYTES = 1 << 20, BUFFER_BYTES = 128 << 10 };

static struct {
    record_layout layout;
    FILE *to_task, *from_task;
    pthread_t feeder, sender;
    atomic_bool had_key, may_part;
} relay;

// ---- From Hadoop to the task ----

static void put(const char *data, size_t size) {
    fwrite_unlocked(data, 1, size, relay.to_task);
}

// The engine then gives the job what it would for such a file, whatever bytes the records hold.
static void begin_sequence(void) {
    const char no_codec_metadata_or_marker[2 + 4 + 16] = {0};
    put("SEQ\6", 4);
    put_field(relay.to_task, relay.layout.key_class.data, relay.layout.key_class.size);
    put_field(relay.to_task, relay.layout.value_class.data, relay.layout.value_class.size);
    put(no_codec_metadata_or_marker, sizeof no_codec_metadata_or_marker);
}

// Pipes strips two classes of the length that a file has before their bytes.
typedef enum { NO_LENGTH, VINT_LENGTH, INT32_LENGTH } length_kind;

static length_kind length_of(field class) {
    return strcmp(class.data, WRITABLE("Text")) == 0            ? VINT_LENGTH
           : strcmp(class.data, WRITABLE("BytesWritable")) == 0 ? INT32_LENGTH
                                                                : NO_LENGTH;
}

static uint32_t stored_bytes(length_kind length, field bytes) {
    return (uint32_t)(bytes.size + (length == VINT_LENGTH    ? number_bytes((int64_t)bytes.size)
                                    : length == INT32_LENGTH ? 4
                                                             : 0));
}

static void put_stored(length_kind length, field bytes) {
    if (length == VINT_LENGTH)
        put_number(relay.to_task, (int64_t)bytes.size);
    if (length == INT32_LENGTH)
        put_int32(relay.to_task, (uint32_t)bytes.size);
    put(bytes.data, bytes.size);
}

static bool has_more(message expected) {
    message kind = receive_message();
    if (kind != expected && kind != CLOSE)
        refuse_message(kind);
    return kind != CLOSE;
}

static void feed_sequence(field *key, field *value) {
    length_kind of_key = length_of(relay.layout.key_class);
    length_kind of_value = length_of(relay.layout.value_class);
    for (begin_sequence(); has_more(MAP_ITEM);) {
        receive_field(key, MOST_FIELD_BYTES);
        receive_field(value, MOST_FIELD_BYTES);
        put_int32(relay.to_task, stored_bytes(of_key, *key) + stored_bytes(of_value, *value));
        put_int32(relay.to_task, stored_bytes(of_key, *key));
        put_stored(of_key, *key);
        put_stored(of_value, *value);
    }
}

// The last record gets no ending unless it is empty, since it may end in a part of one.
static void feed_lines(field *offset, field *line) {
    const char *ending = relay.layout.ending;
    size_t ending_bytes = strlen(ending), owed_bytes = 0;
    while (has_more(MAP_ITEM)) {
        receive_field(offset, sizeof(int64_t));
        receive_field(line, MOST_FIELD_BYTES);
        put(ending, owed_bytes);
        put(line->data, line->size);
        owed_bytes = ending_bytes;
    }
    put(ending, line->size ? 0 : owed_bytes);
}

static bool has_line_ending(field text) {
    return memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size);
}

static void feed_groups(field *key, field *value) {
    for (message kind; (kind = receive_message()) != CLOSE;) {
        if (kind == REDUCE_KEY) {
            receive_field(key, MOST_FIELD_BYTES);
            relay.had_key = true;
            continue;
        }
        if (kind != REDUCE_VALUE || !key->data)
            refuse_message(kind);
        receive_field(value, MOST_FIELD_BYTES);
        if (has_line_ending(*key) || has_line_ending(*value))
            give_up("pairs reach a reduce task as lines, but the one for \"%.200s\" has a line "
                    "ending; have the mapper leave that out",
                    key->data);
        put(key->data, key->size);
        put("\t", relay.layout.input == TAB_BETWEEN);
        put(value->data, value->size);
        put("\n", 1);
    }
}

static void *feed(void *unused) {
    field key = {0}, value = {0};
    (!relay.layout.is_map  ? feed_groups
     : relay.layout.ending ? feed_lines
                           : feed_sequence)(&key, &value);
    free(key.data);
    free(value.data);
    // Only now does the task see its input end.
    if (fflush(relay.to_task) != 0 || ferror(relay.to_task) || fclose(relay.to_task) != 0)
        give_up("cannot pass records to the job: %s", strerror(errno));
    wait_for_parting();
    if (!relay.may_part)
        give_up("Hadoop's task has aborted or gone; see its syslog");
    return unused;
}

// ---- From the task to Hadoop ----

static void send_line(const char *line, size_t size) {
    const record_layout *layout = &relay.layout;
    const char *end = line + size;
    begin_message(layout->parts ? PARTITIONED_OUTPUT : OUTPUT);
    if (layout->parts) {
        char *tab;
        int64_t part = strtoll(line, &tab, 10);
        if (tab == line || tab >= end || *tab != '\t' || part < 0 || part >= layout->parts)
            give_up("the map task wrote \"%.200s\", which is no pair; use only wm_emit in map",
                    line);
        send_number(part);
        line = tab + 1;
    }
    const char *tab = layout->output == KEY_ONLY ? NULL : memchr(line, '\t', (size_t)(end - line));
    const char *value = tab ? tab + (layout->output == TAB_BETWEEN) : end;
    send_field(line, (size_t)((tab ? tab : end) - line));
    send_field(value, (size_t)(end - value));
    end_message(false);
}

static void *send_output(void *unused) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, relay.from_task)) > 0;)
        send_line(line, (size_t)size - (line[size - 1] == '\n'));
    if (!feof(relay.from_task) || fclose(relay.from_task) != 0)
        give_up("cannot take the job's output: %s", strerror(errno));
    free(line);
    return unused;
}

// Returns the other end.
static FILE *pipe_in_place_of(int standard) {
    static char buffers[2][BUFFER_BYTES];
    int ends[2];
    FILE *other;
    // A pipe's ends are numbered as the standard streams that they can replace.
    if (pipe2(ends, O_CLOEXEC) != 0 || dup2(ends[standard], standard) < 0 ||
        close(ends[standard]) != 0 ||
        !(other = fdopen(ends[!standard], standard == STDIN_FILENO ? "w" : "r")) ||
        setvbuf(other, buffers[standard], _IOFBF, BUFFER_BYTES) != 0)
        give_up("cannot make a pipe for the job: %s", strerror(errno));
    // This only saves time, so it may fail.
    (void)fcntl(standard, F_SETPIPE_SZ, PIPE_BYTES);
    return other;
}

void start_relaying(const record_layout *layout) {
    relay.layout = *layout;
    relay.to_task = pipe_in_place_of(STDIN_FILENO);
    relay.from_task = pipe_in_place_of(STDOUT_FILENO);
    if ((errno = pthread_create(&relay.feeder, NULL, feed, NULL)) ||
        (errno = pthread_detach(relay.feeder)) ||
        (errno = pthread_create(&relay.sender, NULL, send_output, NULL)))
        give_up("cannot start a thread: %s; check ulimit -u", strerror(errno));
}

bool finish_relaying(void) {
    if (close(STDOUT_FILENO) != 0 || (errno = pthread_join(relay.sender, NULL)))
        give_up("cannot take the job's output: %s", strerror(errno));
    return !relay.layout.is_map && !relay.had_key;
}

void allow_parting(void) {
    relay.may_part = true;
}
