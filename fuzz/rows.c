// A libFuzzer target for writing rows of JSON as a table. An input is the rows. Once their types
// have been worked out, they must fit those types, as CSV and as Arrow's arrays.
#include "format/rows.h"
#include "format/arrow/from_json.h"
#include "format/arrow/infer.h"

#include "require.h"

static bool find_columns(wm__slice text, wm__field *columns) {
    wm__json_cursor in = {text.data, text.data + text.size, NULL};
    wm__field seen = {0};
    wm__buffer packed = {0};
    const char *row;
    bool is_table = wm__observe_rows(&in, NULL, &seen, &row) == WM_OK && !in.problem;
    wm__pack_seen(&seen, &packed);
    require(wm__make_field("", "+s", columns) == WM_OK);
    is_table = is_table && wm__merge_seen(&(const char *){packed.data}, columns) == WM_OK &&
               wm__settle_types(columns, NULL) == WM_OK;
    wm__buffer_free(&packed);
    wm__field_free(&seen);
    return is_table;
}

static bool is_fit(const char *problem) {
    return !problem || strstr(problem, "twice");
}

static void check_arrays(wm__slice text, const wm__field *columns) {
    wm__json_builder builder = {.in = {text.data, text.data + text.size, NULL}};
    ArrowArray batch = {0};
    require(wm__begin_array(columns, &batch) == WM_OK);
    while (wm__peek_json(&builder.in))
        wm__add_json(&builder, columns, &batch);
    require(is_fit(builder.in.problem));
    require(builder.in.problem || wm__finish_array(&batch) == WM_OK);
    batch.release(&batch);
    wm__buffer_free(&builder.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wm__buffer copy = {0};
    require(wm__append(&copy, data, size));
    const wm__slice text = {wm__buffer_text(&copy), size};
    wm__field columns = {0};
    wm__buffer written = {0};
    const bool are_objects = wm__json_to_lines(text, &written) == WM_OK;
    require(!wm__are_json_lines(text) || (are_objects && written.size == size));
    if (find_columns(text, &columns)) {
        require(are_objects);
        check_arrays(text, &columns);
        require(wm__json_to_csv(text, &columns, size % 2, &written) == WM_OK ||
                is_fit(wm_last_error()));
    }
    wm__buffer_free(&written);
    wm__buffer_free(&copy);
    wm__field_free(&columns);
    return 0;
}
