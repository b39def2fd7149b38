// The map of every shape. Spaces separate a record's keys, and a key's number is its offset in the
// file. The job declares its pairs and defines emit_number.
#include <warpmill/job.h>

static void emit_number(wm_task *task, wm_bytes key, int64_t number);

// Counting and logging come first, so that a retry forced by an emit would repeat them.
static void emit_keys(wm_task *task, wm_bytes record) {
    uint64_t offset = wm_offset(task);
    wm_count(task, "Record bytes", (int64_t)record.size);
    if (wm_starts_with(record, "log"))
        wm_log(task, "map %d", offset);
    wm_bytes rest = record;
    for (wm_bytes key; wm_next_field(&rest, ' ', &key);)
        emit_number(task, key, (int64_t)offset + (key.data - record.data));
}
