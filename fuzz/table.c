// A libFuzzer target for reading tables. An input is a byte that sizes the splits, one that gives
// options, and a table. The rows must come out the same from the host alone, from its cuts and the
// kernels, and from a job's walk through their cells.
#include "format/table.h"
#include "backend/kernels.h"
#include "format/cut.h"
#include "job/cells.h"

#include "require.h"

#include <stdlib.h>
#include <string.h>

// The cells' own rules must find no line ending outside quotes before the row's.
static void check_cells(wm__dialect dialect, const char *row, size_t size) {
    size -= size > 1 && row[size - 2] == '\r' && row[size - 1] == '\n' ? 2 : 1;
    char *plain = malloc(size + 1);
    wm__cells cells = {row, row + size, dialect, true};
    require(plain);
    for (wm__cell cell; wm__next_cell(&cells, &cell);) {
        require(wm__unescape_cell(dialect, cell, plain) <= cell.size);
        require(!cell.is_quoted || cell.text + cell.size < row + size);
        for (size_t at = 0; !cell.is_quoted && at < cell.size; at++)
            require(cell.text[at] != '\n' || wm__is_escaped(dialect, row, cell.text + at));
    }
    free(plain);
}

static void check_rows(const wm__text_format *format, const char *text, size_t size) {
    for (size_t at = 0, row; at < size; at += row) {
        row = wm__first_ending(format, text + at, size - at + wm__is_parsed(format), false);
        require(row && row <= size - at);
        if (format->csv.separator)
            check_cells(format->csv, text + at, row);
    }
}

static void check_split(const wm__text_format *format, const char *bytes, size_t size) {
    size_t chunks = size / WM__CHUNK_BYTES + 1, row_end = 0;
    char *text = calloc(chunks + 1, WM__CHUNK_BYTES);
    uint64_t *numbers = calloc(3 * chunks + 1, sizeof *numbers), sum = 0;
    require(text && numbers);
    memcpy(text, bytes, size);
    wm__weigh_quotes_args args = {{(const uint64_t *)text, numbers, numbers + chunks, NULL},
                                  format->csv,
                                  numbers + 2 * chunks};
    for (size_t i = 0; i < chunks; i++) {
        wm__mark_lines(&args.lines, i), wm__weigh_quotes(&args, i);
        uint64_t effect = args.effects[i];
        args.effects[i] = sum, sum += effect;
    }
    for (size_t i = 0; i < chunks; i++)
        wm__unmark_quoted(&args, i);
    for (size_t at = 0; at < size; at++) {
        if (at == row_end)
            row_end += wm__first_ending(format, bytes + at, size - at, false);
        require((args.lines.marks[at / WM__CHUNK_BYTES] >> at % WM__CHUNK_BYTES & 1) ==
                (at + 1 == row_end));
    }
    require(row_end == size);
    free(text), free(numbers);
}

static void check_cuts(wm__source *source, const wm__text_format *format, uint64_t split_bytes) {
    for (;;) {
        uint64_t most = source->position + split_bytes, end = most + 1;
        const char *text;
        bool is_guess;
        if (wm__source_reach(source, &end) != WM_OK)
            return;
        if (end <= most) {
            wm__check_last_record(source, format, &end, &is_guess);
            return;
        }
        if (wm__find_last_end(source, format, most, &end, &is_guess) != WM_OK || !end || is_guess ||
            wm__source_view(source, source->position, end + 1, &text) != WM_OK)
            return;
        check_rows(format, text, end - source->position);
        if (wm__has_quotes(format->csv))
            check_split(format, text, end - source->position);
        source->position = end;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const atomic_bool never;
    if (size < 3)
        return 0;
    wm__input input = {"table", size - 2, .memory = (const char *)data + 2};
    wm__table_options options = {.header_line = data[0] % 4 ? UINT64_MAX : data[0] / 4 % 3,
                                 .quoting = data[1] % 4,
                                 .has_row_names = data[1] & 4,
                                 .has_trailing_separator = data[1] & 8,
                                 .fills_rows = data[1] & 16};
    options.is_ragged = !options.header_line && data[1] & 32;
    wm__source source;
    wm__text_format format = {0};
    wm__table_start start = {0};
    if (wm__source_open(&source, &input,
                        (wm__reading){WM__READ_TEXT, 1, 1 << 16, 1 << 16, &never}) == WM_OK &&
        !source.is_decoded && wm__open_table(&source, &options, &format, &start) == WM_OK) {
        const wm__table_head *head = (const wm__table_head *)start.head.data;
        for (uint32_t i = 0; i < head->columns; i++)
            require(((const wm__span *)(head + 1))[i].start <= start.head.size);
        check_cuts(&source, &format, 1 + (uint64_t)data[0] * data[0] / 8);
    }
    wm__source_close(&source);
    wm__buffer_free(&start.head);
    return 0;
}
