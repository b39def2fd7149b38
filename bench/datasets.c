#include "datasets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codecs.h"
#include "support.h"
#include "web.h"
#include "writing.h"

static void draw_uniform(word_source *source) {
    const part_plan *plan = source->plan;
    for (size_t i = 0; i < BATCH_WORDS; i++)
        source->batch[i] = plan->keys[random_below(&source->random, plan->key_count)];
}

// A one-to-one map of the numbers of so many bits, which hides their order.
static inline uint64_t scramble(uint64_t number, unsigned bits) {
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    unsigned shift = bits / 2 + 1;
    uint64_t code = number * 0x9E3779B97F4A7C15u & mask;
    code = (code ^ code >> shift) * 0xBF58476D1CE4E5B9u & mask;
    return code ^ code >> shift;
}

static inline void spell_serial(word *spelling, uint64_t serial) {
    enum { LETTERS = 8, BITS = 37 }; // 2^37 < 26^8
    uint64_t code = scramble(serial, BITS);
    spelling->length = LETTERS;
    for (size_t letter = 0; letter < LETTERS; letter++, code /= 26)
        spelling->text[letter] = (char)('a' + code % 26);
}

static void draw_distinct(word_source *source) {
    for (size_t i = 0; i < BATCH_WORDS; i++)
        spell_serial(&source->batch[i], (source->taken + i) * PART_COUNT + source->plan->number);
}

// Ends the line with the first word that brings it to `bytes`.
static void write_word_line(output *out, word_source *source, uint64_t bytes) {
    for (uint64_t length = 0; length < bytes;) {
        const word *next = take_word(source);
        length += next->length + 1u;
        output_word(out, next, length < bytes ? ' ' : '\n');
    }
}

static void write_short_lines_until(output *out, word_source *source, uint64_t total_bytes) {
    while (output_bytes(out) < total_bytes)
        write_word_line(out, source, 37 + random_below(&source->random, 81));
}

static void write_words(const part_plan *plan, int file, batch_drawer *draw_batch) {
    word_source source = {.plan = plan, .draw_batch = draw_batch, .random = plan->random};
    output out = output_open(file);
    write_short_lines_until(&out, &source, plan->size);
    output_flush(&out);
}

static void write_zipf_words(const part_plan *plan, int file) {
    write_words(plan, file, draw_zipf);
}

static void write_uniform_words(const part_plan *plan, int file) {
    write_words(plan, file, draw_uniform);
}

static void write_distinct_words(const part_plan *plan, int file) {
    write_words(plan, file, draw_distinct);
}

// Every part gives up a tenth of its size to the one line in the middle of the middle part.
static void write_long_line(const part_plan *plan, int file) {
    word_source source = {.plan = plan, .draw_batch = draw_zipf, .random = plan->random};
    output out = output_open(file);
    uint64_t short_bytes = plan->size - plan->size / 10;
    uint64_t long_bytes = plan->number == PART_COUNT / 2 ? plan->size / 10 * PART_COUNT : 0;
    write_short_lines_until(&out, &source, short_bytes / 2);
    write_word_line(&out, &source, long_bytes);
    write_short_lines_until(&out, &source, short_bytes + long_bytes);
    output_flush(&out);
}

// Each doubling of the size, from 100 bytes to 10 MB, holds as much text. One document in ten has
// a near twin.
static void write_documents(const part_plan *plan, int file) {
    enum { LEAST_BYTES = 100, MOST_BYTES = 10000000 };
    word_source source = {.plan = plan, .draw_batch = draw_zipf, .random = plan->random};
    output out = output_open(file);
    for (uint64_t name = plan->number; output_bytes(&out) < plan->size; name += 2ul * PART_COUNT) {
        uint64_t bytes = MOST_BYTES / (1 + random_below(&source.random, MOST_BYTES / LEAST_BYTES));
        if (random_below(&source.random, 10) == 0) {
            word_source same = source;
            output_number(&out, name + PART_COUNT, '\t');
            write_word_line(&out, &same, bytes - bytes / 20);
        }
        output_number(&out, name, '\t');
        write_word_line(&out, &source, bytes);
    }
    output_flush(&out);
}

// Close to normal, with a standard deviation of 10 degrees: the sum of four uniform numbers.
static int random_deviation_tenths(random_stream *random) {
    uint64_t bits = random_bits(random);
    uint64_t sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return (int)(sum * 173 >> 16) - 346;
}

// From -6 to 30 degrees, and more often warm than cold.
static int station_mean_tenths(uint32_t station) {
    int coldness = (int)(station * 151 % 361);
    return 300 - (coldness + coldness * coldness / 360) / 2;
}

static void write_stations(const part_plan *plan, int file) {
    enum { MAX_TENTHS = 999 };
    word readings[2 * MAX_TENTHS + 1] = {0};
    for (int tenths = -MAX_TENTHS; tenths <= MAX_TENTHS; tenths++) {
        word *reading = &readings[MAX_TENTHS + tenths];
        reading->length =
            (uint8_t)snprintf(reading->text, sizeof reading->text, "%s%d.%d", tenths < 0 ? "-" : "",
                              abs(tenths) / 10, abs(tenths) % 10);
    }
    random_stream random = plan->random;
    output out = output_open(file);
    for (uint64_t row = 0; row < plan->size; row++) {
        uint32_t station = random_below(&random, plan->key_count);
        int tenths = station_mean_tenths(station) + random_deviation_tenths(&random);
        output_word(&out, &plan->keys[station], ';');
        output_word(&out, &readings[MAX_TENTHS + tenths], '\n');
    }
    output_flush(&out);
}

// Scales each of eight random bytes to the 94 characters from '!' to '~'.
static uint64_t printable_bytes(uint64_t bits) {
    const uint64_t low_bytes = 0x00FF00FF00FF00FFu;
    uint64_t even = (bits & low_bytes) * 94 >> 8 & low_bytes;
    uint64_t odd = (bits >> 8 & low_bytes) * 94 & ~low_bytes;
    return (even | odd) + 0x2121212121212121u;
}

// `bytes` counts the line's end.
static inline void output_random_line(output *out, random_stream *random, size_t bytes) {
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
        uint64_t text = printable_bytes(random_bits(random));
        memcpy(out->end + i, &text, sizeof text);
    }
    out->end[bytes - 1] = '\n';
    output_advance(out, bytes);
}

static void write_random_lines(const part_plan *plan, int file) {
    random_stream random = plan->random;
    output out = output_open(file);
    while (output_bytes(&out) < plan->size)
        output_random_line(&out, &random, 100);
    output_flush(&out);
}

// Even parts are customers, each with its own key. Odd ones are as many orders by random customers,
// numbered in the table's order. Rows average 100 bytes.
static void write_tables(const part_plan *plan, int file) {
    random_stream random = plan->random;
    output out = output_open(file);
    word key = {0};
    for (uint64_t row = 0; row < plan->size; row++) {
        if (plan->number % 2 == 0) {
            spell_serial(&key, (row * PART_COUNT + plan->number) / 2);
            output_word(&out, &key, '\t');
        } else {
            spell_serial(&key, random_bits(&random) % (plan->total_size / 2));
            output_word(&out, &key, '\t');
            output_number(&out, plan->number * (plan->total_size / PART_COUNT + 1) + row, '\t');
        }
        output_random_line(&out, &random, 47 + random_below(&random, 80));
    }
    output_flush(&out);
}

// Each part is a day of one server's log.
static void write_access_log(const part_plan *plan, int file) {
    enum { VISITORS = 10000000, DAY_SECONDS = 86400 };
    word_source pages = {.plan = plan, .draw_batch = draw_zipf, .random = plan->random};
    output out = output_open(file);
    char stamp[64] = "";
    for (uint64_t line = 0; output_bytes(&out) < plan->size; line++) {
        if (line % 64 == 0) {
            unsigned second = (unsigned)(output_bytes(&out) * DAY_SECONDS / plan->size);
            snprintf(stamp, sizeof stamp, "- - [%02u/Oct/2026:%02u:%02u:%02u +0000] ",
                     plan->number + 1, second / 3600, second / 60 % 60, second % 60);
        }
        uint64_t address = scramble(random_below(&pages.random, VISITORS), 32);
        for (int shift = 24; shift >= 0; shift -= 8)
            output_number(&out, address >> shift & 0xFF, shift ? '.' : ' ');
        output_text(&out, stamp);
        const word *page = take_word(&pages);
        output_text(&out, "\"GET /");
        output_word(&out, &plan->keys[(uint8_t)page->text[0]], '/'); // A page has one section.
        output_word(&out, page, '.');
        output_text(&out, "html HTTP/1.1\" 200 ");
        output_number(&out, 200 + random_below(&pages.random, 50000), '\n');
    }
    output_flush(&out);
}

// How a format spells a sale: what comes before each field, and the marks inside a note.
typedef struct {
    const char *header, *id, *customer, *city, *note, *amount, *end;
    const char *quote, *line_end;
} sale_spelling;

static inline void output_bare_word(output *out, const word *text) {
    memcpy(out->end, text, sizeof *text);
    output_advance(out, text->length);
}

// Between its words, one time in 32 each: a comma, a quoted word and a line end.
static void output_note(output *out, word_source *words, const sale_spelling *spelling) {
    for (uint32_t left = 2 + random_below(&words->random, 6); left--;) {
        uint32_t mark = random_below(&words->random, 32);
        const char *quote = mark == 0 ? spelling->quote : "";
        output_text(out, quote);
        output_bare_word(out, take_word(words));
        output_text(out, quote);
        if (left)
            output_text(out, mark == 1 ? ", " : mark == 2 ? spelling->line_end : " ");
    }
}

// The amount comes last, so a reader must cross the note to reach it.
static void write_sales(const part_plan *plan, int file, const sale_spelling *spelling) {
    word_source words = {.plan = plan, .draw_batch = draw_uniform, .random = plan->random};
    output out = output_open(file);
    output_text(&out, spelling->header);
    uint64_t row = 0;
    do {
        output_text(&out, spelling->id);
        output_number(&out, row++ * PART_COUNT + plan->number, ',');
        output_text(&out, spelling->customer);
        output_bare_word(&out, take_word(&words));
        output_text(&out, spelling->city);
        output_bare_word(&out, take_word(&words));
        output_text(&out, spelling->note);
        output_note(&out, &words, spelling);
        output_text(&out, spelling->amount);
        output_number(&out, random_below(&words.random, 1000), '.');
        uint32_t cents = random_below(&words.random, 100);
        output_text(&out, (char[]){(char)('0' + cents / 10), (char)('0' + cents % 10), '\0'});
        output_text(&out, spelling->end);
    } while (output_bytes(&out) < plan->size);
    output_flush(&out);
}

static void write_sales_csv(const part_plan *plan, int file) {
    static const sale_spelling spelling = {
        .header = "id,customer,city,note,amount\n",
        .id = "",
        .customer = "\"",
        .city = "\",\"",
        .note = "\",\"",
        .amount = "\",",
        .end = "\n",
        .quote = "\"\"",
        .line_end = "\n",
    };
    write_sales(plan, file, &spelling);
}

static void write_sales_json(const part_plan *plan, int file) {
    static const sale_spelling spelling = {
        .header = "",
        .id = "{\"id\":",
        .customer = "\"customer\":{\"name\":\"",
        .city = "\",\"tags\":[\"retail\",null]},\"city\":\"",
        .note = "\",\"note\":\"",
        .amount = "\",\"amount\":",
        .end = "}\n",
        .quote = "\\\"",
        .line_end = "\\n",
    };
    write_sales(plan, file, &spelling);
}

// With no clusters to find, k-means keeps moving its centres for hundreds of rounds.
static void write_points(const part_plan *plan, int file) {
    enum { DIMENSIONS = 8 };
    random_stream random = plan->random;
    output out = output_open(file);
    for (uint64_t i = 0; i < plan->size * DIMENSIONS; i++) {
        float coordinate = (float)(random_bits(&random) >> 40) * 0x1p-24f;
        memcpy(out.end, &coordinate, sizeof coordinate);
        output_advance(&out, sizeof coordinate);
    }
    output_flush(&out);
}

// As in Graph500: 16 edges for each possible node, and quadrants of 57, 19, 19 and 5 percent.
static void write_rmat(const part_plan *plan, int file) {
    enum { A = 65536 * 57 / 100, AB = 65536 * 76 / 100, ABC = 65536 * 95 / 100 };
    unsigned scale = 1;
    while (UINT64_C(16) << scale < plan->total_size)
        scale++;
    random_stream random = plan->random;
    output out = output_open(file);
    for (uint64_t edge = 0; edge < plan->size; edge++) {
        uint64_t from = 0, to = 0, bits = 0;
        for (unsigned level = 0; level < scale; level++) {
            bits = level % 4 == 0 ? random_bits(&random) : bits >> 16;
            uint16_t draw = (uint16_t)bits;
            unsigned quadrant = (draw >= A) + (draw >= AB) + (draw >= ABC);
            from = from << 1 | quadrant >> 1;
            to = to << 1 | (quadrant & 1);
        }
        // Inverted, or the busiest node would keep the number 0.
        output_number(&out, scramble(~from, scale), '\t');
        output_number(&out, scramble(~to, scale), '\n');
    }
    output_flush(&out);
}

static const file_format plain = {"", PART_COUNT, NULL};
static const file_format csv = {".csv", PART_COUNT, NULL};
static const file_format json_lines = {".jsonl", PART_COUNT, NULL};
static const file_format gzip = {".gz", COMPRESSED_PART_COUNT, compress_gzip};
static const file_format zstd = {".zst", COMPRESSED_PART_COUNT, compress_zstd};

const dataset datasets[] = {
    {"words", "Zipf over 4 million words", make_words, 4000000, write_zipf_words, &plain},
    {"stations", "name;-12.3 for 413 names; SIZE counts rows", make_place_names, 413,
     write_stations, &plain},
    {"lines", "random lines of 100 bytes", NULL, 0, write_random_lines, &plain},
    {"one-key", "one word, over and over", make_words, 1, write_uniform_words, &plain},
    {"10k-keys", "10,000 equally likely words", make_words, 10000, write_uniform_words, &plain},
    {"distinct-keys", "no word twice; the same for every seed but for line ends", NULL, 0,
     write_distinct_words, &plain},
    {"long-line", "like words, but one line is a tenth of SIZE", make_words, 4000000,
     write_long_line, &plain},
    {"documents", "name TAB text of 100 bytes to 10 MB, some nearly alike", make_words, 4000000,
     write_documents, &plain},
    {"tables", "customers in even parts, orders in odd; SIZE counts rows", NULL, 0, write_tables,
     &plain},
    {"access-log", "Zipf over a million URLs, 10 million visitors", make_words, 1000000,
     write_access_log, &plain},
    {"points", "8 binary floats from 0 to 1; SIZE counts points", NULL, 0, write_points, &plain},
    {"rmat", "an R-MAT graph's edge list; SIZE counts edges", NULL, 0, write_rmat, &plain},
    {"sales-csv", "quoted CSV with headers; 10,000 cities", make_place_names, 10000,
     write_sales_csv, &csv},
    {"sales-json", "the same as JSON Lines", make_place_names, 10000, write_sales_json,
     &json_lines},
    {"web", "JSON Lines of documents, median 2 KB, up to 1 MB", make_words, 4000000, write_web,
     &json_lines},
    {"mixed", "the same with a longer tail, up to 10 MB", make_words, 4000000, write_mixed,
     &json_lines},
    {"urls", "URLs that share their first 40 bytes", make_words, 1000000, write_urls, &plain},
    {"url-visits", "such a URL TAB a number; Zipf over a million", make_words, 1000000,
     write_url_visits, &plain},
    {"wide-csv", "100 columns of numbers, with headers", NULL, 0, write_wide_csv, &csv},
    {"words-gzip", "like words, in 64 gzip files", make_words, 4000000, write_zipf_words, &gzip},
    {"words-zstd", "like words, in 64 zstd files", make_words, 4000000, write_zipf_words, &zstd},
};
const size_t dataset_count = sizeof datasets / sizeof *datasets;
