#include "web.h"

#include <math.h>
#include <stdbool.h>

#include "writing.h"

#define SITE "https://www.example.org/archive/article/" // 40 bytes.

typedef struct {
    double sigma, most_bytes;
} length_law;

// Log-normal, by Box and Muller.
static uint64_t draw_length(random_stream *random, length_law law) {
    enum { MEDIAN_BYTES = 2000, LEAST_BYTES = 20 };
    const double radius = sqrt(-2 * log((double)((random_bits(random) >> 11) + 1) * 0x1p-53));
    const double angle = 2 * M_PI * (double)(random_bits(random) >> 11) * 0x1p-53;
    const double bytes = MEDIAN_BYTES * exp(law.sigma * radius * cos(angle));
    return (uint64_t)fmin(fmax(bytes, LEAST_BYTES), law.most_bytes);
}

static void output_bare_word(output *out, const word *text) {
    memcpy(out->end, text, sizeof *text);
    output_advance(out, text->length);
}

// Of a thousand words, 30 are not ASCII, 5 are in quotes and 1 is an address.
static void output_token(output *out, word_source *words) {
    static const char *const endings[] = {"é", "ß", "ов", "語", "\\u00e9", "\\u2019s"};
    const uint32_t draw = random_below(&words->random, 1000);
    const bool is_quoted = draw >= 30 && draw < 35;
    output_text(out, is_quoted ? "\\\"" : "");
    output_bare_word(out, take_word(words));
    output_text(out, draw < 30 ? endings[draw % 6] : is_quoted ? "\\\"" : draw == 35 ? "@" : "");
    if (draw == 35) {
        output_bare_word(out, take_word(words));
        output_text(out, ".com");
    }
}

// Lines of 3 to 42 words. One text in eight repeats a line now and then, as menus do.
static void output_document_text(output *out, const part_plan *plan, uint64_t seed,
                                 length_law law) {
    word_source words = {.plan = plan, .draw_batch = draw_zipf, .random = {seed}};
    const uint64_t end = output_bytes(out) + draw_length(&words.random, law);
    const bool repeats = random_below(&words.random, 8) == 0;
    for (;; output_text(out, "\\n")) {
        const bool is_menu = repeats && random_below(&words.random, 2);
        output_text(out, is_menu ? "Read more about the author and the site" : "");
        for (uint32_t left = is_menu ? 0 : 3 + random_below(&words.random, 40); left; left--) {
            output_token(out, &words);
            left = output_bytes(out) < end ? left : 1;
            output_text(out, left > 1 ? " " : ".");
        }
        if (output_bytes(out) >= end)
            return;
    }
}

// A tenth of the documents have the text of an earlier one.
static void write_crawl(const part_plan *plan, int file, length_law law) {
    random_stream random = plan->random;
    const uint64_t seed = random_bits(&random);
    output out = output_open(file);
    uint32_t texts = 0;
    for (uint64_t id = plan->number; output_bytes(&out) < plan->size; id += PART_COUNT) {
        const bool is_copy = texts && random_below(&random, 10) == 0;
        const uint32_t text = is_copy ? random_below(&random, texts) : texts++;
        output_text(&out, "{\"id\":");
        output_number(&out, id, ',');
        output_text(&out, "\"url\":\"" SITE);
        output_number(&out, random_bits(&random) >> 24, '"');
        output_text(&out, ",\"text\":\"");
        output_document_text(&out, plan, random_start(seed, text).state, law);
        output_text(&out, "\",\"score\":0.");
        output_number(&out, 100 + random_below(&random, 900), '}');
        output_text(&out, "\n");
    }
    output_flush(&out);
}

void write_web(const part_plan *plan, int file) {
    write_crawl(plan, file, (length_law){1.1, 1e6});
}

void write_mixed(const part_plan *plan, int file) {
    write_crawl(plan, file, (length_law){1.8, 1e7});
}

void write_urls(const part_plan *plan, int file) {
    word_source words = {.plan = plan, .draw_batch = draw_zipf, .random = plan->random};
    output out = output_open(file);
    while (output_bytes(&out) < plan->size) {
        output_text(&out, SITE);
        output_word(&out, take_word(&words), '/');
        for (uint32_t left = 2 + random_below(&words.random, 4); left; left--)
            output_word(&out, take_word(&words), '-');
        output_number(&out, random_bits(&words.random) >> 32, '\n');
    }
    output_flush(&out);
}

void write_url_visits(const part_plan *plan, int file) {
    word_source words = {.plan = plan, .draw_batch = draw_zipf, .random = plan->random};
    output out = output_open(file);
    while (output_bytes(&out) < plan->size) {
        const word *page = take_word(&words);
        output_text(&out, SITE);
        output_word(&out, page, '/');
        output_word(&out, page, '.');
        output_text(&out, "html\t");
        output_number(&out, random_below(&words.random, 100000), '\n');
    }
    output_flush(&out);
}

// The even columns are whole numbers, and the odd ones have two decimals.
void write_wide_csv(const part_plan *plan, int file) {
    enum { COLUMNS = 100 };
    random_stream random = plan->random;
    output out = output_open(file);
    for (int column = 0; column < COLUMNS; column++) {
        output_text(&out, "c");
        output_number(&out, (uint64_t)column, column + 1 < COLUMNS ? ',' : '\n');
    }
    while (output_bytes(&out) < plan->size) {
        for (int column = 0; column < COLUMNS; column += 2) {
            output_number(&out, random_below(&random, 100000), ',');
            output_number(&out, random_below(&random, 1000), '.');
            output_number(&out, 10 + random_below(&random, 90), column + 2 < COLUMNS ? ',' : '\n');
        }
    }
    output_flush(&out);
}
