#include "engine/core/hadoop_options.h"

#include "base/common.h"
#include "engine/core/parameters.h"

#include <string.h>

#define FILE_INPUT "mapreduce.input.fileinputformat."
#define FILE_OUTPUT "mapreduce.output.fileoutputformat."

static const struct {
    const char *modern, *other;
} renamed[] = {
    {"fs.defaultFS", "fs.default.name"},
    {FILE_INPUT "input.dir.recursive", "mapred.input.dir.recursive"},
    {FILE_INPUT "split.minsize", "mapred.min.split.size"},
    {FILE_INPUT "split.maxsize", "mapred.max.split.size"},
    {"mapreduce.input.keyvaluelinerecordreader.key.value.separator",
     "key.value.separator.in.input.line"},
    {"mapreduce.input.linerecordreader.line.maxlength", "mapred.linerecordreader.maxlength"},
    {"mapreduce.input.pathFilter.class", "mapred.input.pathFilter.class"},
    {"mapreduce.job.cache.archives", "mapred.cache.archives"},
    {"mapreduce.job.cache.files", "mapred.cache.files"},
    {"mapreduce.job.combine.class", "mapred.combiner.class"},
    {"mapreduce.job.id", "mapred.job.id"},
    {"mapreduce.job.inputformat.class", "mapred.input.format.class"},
    {"mapreduce.job.map.class", "mapred.mapper.class"},
    {"mapreduce.job.maps", "mapred.map.tasks"},
    {"mapreduce.job.name", "mapred.job.name"},
    {"mapreduce.job.output.group.comparator.class", "mapred.output.value.groupfn.class"},
    {"mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class"},
    {"mapreduce.job.outputformat.class", "mapred.output.format.class"},
    {"mapreduce.job.partitioner.class", "mapred.partitioner.class"},
    {"mapreduce.job.reduce.class", "mapred.reducer.class"},
    {"mapreduce.job.reduces", "mapred.reduce.tasks"},
    {"mapreduce.map.env", "mapred.map.child.env"},
    {"mapreduce.map.failures.maxpercent", "mapred.max.map.failures.percent"},
    {"mapreduce.map.input.file", "map.input.file"},
    {"mapreduce.map.input.length", "map.input.length"},
    {"mapreduce.map.input.start", "map.input.start"},
    {"mapreduce.map.maxattempts", "mapred.map.max.attempts"},
    {"mapreduce.map.output.key.field.separator", "map.output.key.field.separator"},
    {FILE_OUTPUT "compress", "mapred.output.compress"},
    {FILE_OUTPUT "compress.codec", "mapred.output.compression.codec"},
    {FILE_OUTPUT "compress.type", "mapred.output.compression.type"},
    {FILE_OUTPUT "outputdir", "mapred.output.dir"},
    {"mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator"},
    {"mapreduce.partition.keycomparator.options", "mapred.text.key.comparator.options"},
    {"mapreduce.partition.keypartitioner.options", "mapred.text.key.partitioner.options"},
    {"mapreduce.reduce.env", "mapred.reduce.child.env"},
    {"mapreduce.reduce.failures.maxpercent", "mapred.max.reduce.failures.percent"},
    {"mapreduce.reduce.maxattempts", "mapred.reduce.max.attempts"},
    {"mapreduce.task.attempt.id", "mapred.task.id"},
    {"mapreduce.task.id", "mapred.tip.id"},
    {"mapreduce.task.ismap", "mapred.task.is.map"},
    {"mapreduce.task.output.dir", "mapred.work.output.dir"},
    {"mapreduce.task.partition", "mapred.task.partition"},
    {"mapreduce.input.lineinputformat.linespermap", "mapred.line.input.format.linespermap"},
    {"mapreduce.task.timeout", "mapred.task.timeout"},
};

const char *wm__modern_name(const char *name) {
    for (size_t i = 0; i < WM__COUNT(renamed); i++)
        if (strcmp(renamed[i].other, name) == 0)
            return renamed[i].modern;
    return name;
}

const char *wm__other_name(const char *modern, size_t index) {
    for (size_t i = 0; i < WM__COUNT(renamed); i++)
        if (strcmp(renamed[i].modern, modern) == 0 && index-- == 0)
            return renamed[i].other;
    return NULL;
}

void wm__note_hadoop_names(wm__name_set *names) {
    for (size_t i = 0; i < WM__COUNT(renamed); i++) {
        wm__add_name(names, renamed[i].modern);
        wm__add_name(names, renamed[i].other);
    }
}

bool wm__is_hadoop_class(const char *given, const char *name) {
    const char *dot = strrchr(given, '.');
    return strcmp(dot ? dot + 1 : given, name) == 0 &&
           (!dot || wm__starts_with(given, "org.apache.hadoop."));
}

#define NO_JAVA "warpmill runs no Java; "
#define OR_STREAMING ", or run it with `warpmill streaming`"

// clang-format off
static const struct {
    const char *name, *harmless[2]; // Values, or classes, that change nothing.
    bool streaming_honours;
    const char *remedy;
} unhonoured[] = {
    {"mapreduce.job.partitioner.class", {"HashPartitioner"}, true,
     "give the job a .partition" OR_STREAMING},
    {"mapreduce.job.output.key.comparator.class", {0}, true,
     "give the job a key of several fields and .descending" OR_STREAMING},
    {"mapreduce.job.inputformat.class", {"TextInputFormat", "SequenceFileInputFormat"}, true,
     "text and SequenceFiles are told by their content, so leave it out"},
    {"mapreduce.job.output.group.comparator.class", {0}, false,
     "a C job groups by .group_fields, and a script by itself, so leave it out"},
    {"mapreduce.job.map.class", {0}, false, NO_JAVA "name a C job or a program"},
    {"mapreduce.job.combine.class", {0}, false, NO_JAVA "name a C job or a program"},
    {"mapreduce.job.reduce.class", {0}, false, NO_JAVA "name a C job or a program"},
    {"mapreduce.input.pathFilter.class", {0}, false, NO_JAVA "choose the inputs with a glob"},
    {"stream.recordreader.class", {0}, false,
     NO_JAVA "say where records end with -D textinputformat.record.delimiter"},
    {"mapreduce.map.failures.maxpercent", {"0"}, false, "no task's output is ever left out"},
    {"mapreduce.reduce.failures.maxpercent", {"0"}, false, "no task's output is ever left out"},
    {"mapreduce.output.basename", {"part"}, false, "rename the parts afterwards"},
    {"fs.s3a.encryption.algorithm", {0}, false, "set WARPMILL_S3_ENCRYPTION instead"},
    {"fs.s3a.server-side-encryption-algorithm", {0}, false, "set WARPMILL_S3_ENCRYPTION instead"},
    {"fs.s3a.requester.pays.enabled", {"false"}, false, "set WARPMILL_S3_REQUESTER_PAYS=true instead"},
    {"fs.defaultFS", {"local", "file:///"}, true, "write a URL in place of each bare path"},
};
static bool names_foreign_class(const wm__definition *setting) {
    const char *suffix = strrchr(setting->name, '.');
    return (wm__starts_with(setting->name, "mapred") || wm__starts_with(setting->name, "stream.")) &&
           suffix && strcmp(suffix, ".class") == 0 && strchr(setting->value, '.') &&
           !wm__starts_with(setting->value, "org.apache.hadoop.");
}

wm_status wm__refuse_unhonoured(const wm__run_settings *settings, bool is_streaming) {
    for (size_t i = 0; i < WM__COUNT(unhonoured); i++) {
        const char *value = wm__hadoop_setting(settings, unhonoured[i].name, "");
        bool is_fine = !*value || (is_streaming && unhonoured[i].streaming_honours);
        for (size_t j = 0; j < 2 && unhonoured[i].harmless[j]; j++)
            is_fine |= wm__is_hadoop_class(value, unhonoured[i].harmless[j]);
        if (!is_fine)
            return wm__fail(WM_EARGUMENT, "cannot honour %s=%s: %s", unhonoured[i].name, value,
                            unhonoured[i].remedy);
    }
    WM__FOR (each, settings->parameters)
        if (names_foreign_class(each))
            return wm__fail(WM_EARGUMENT, "cannot honour %s=%s: " NO_JAVA "leave it out",
                            each->name, each->value);
    return WM_OK;
}
