#include "report/html.h"

#include "base/common.h"
#include "job/regex_program.h"

#include <inttypes.h>
#include <string.h>

// The last two ranges would turn the text around them from right to left.
static bool is_control(uint32_t character) {
    return character < ' ' || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void wm__put_text(wm__buffer *page, const char *bytes, size_t size) {
    for (wm__re_character found; size; bytes += found.bytes, size -= found.bytes) {
        found = wm__re_decode(bytes, wm__min(size, 4));
        if (!wm__re_is_valid(bytes, found) || is_control(found.value))
            for (uint32_t i = 0; i < found.bytes; i++)
                wm__appendf(page, "\\x%02x", (uint8_t)bytes[i]);
        else if (strchr("<>&\"'", *bytes))
            wm__appendf(page, "&#%d;", *bytes);
        else
            wm__append(page, bytes, found.bytes);
    }
}

void wm__put_string(wm__buffer *page, const char *text) {
    wm__put_text(page, text, strlen(text));
}

void wm__put_count(wm__buffer *page, int64_t count) {
    if (count / 1000) {
        wm__put_count(page, count / 1000);
        wm__appendf(page, ",%03" PRId64, imaxabs(count % 1000));
    } else {
        wm__appendf(page, "%" PRId64, count);
    }
}

void wm__put_rounded(wm__buffer *page, double number) {
    const int places = number < 9.995 ? 2 : number < 99.95 ? 1 : 0;
    const int64_t unit = places == 2 ? 100 : places == 1 ? 10 : 1;
    const int64_t scaled = (int64_t)(number * (double)unit + 0.5);
    wm__put_count(page, scaled / unit);
    if (scaled % unit)
        wm__appendf(page, ".%0*" PRId64, places, scaled % unit);
}

void wm__put_amount(wm__buffer *page, double amount, const char *unit) {
    static const char *const symbols[] = {" ", " k", " M", " G", " T", " P"};
    static const char *const words[] = {" ",         " thousand ", " million ",
                                        " billion ", " trillion ", " quadrillion "};
    size_t power = 0;
    for (; amount >= 999.5 && power + 1 < WM__COUNT(symbols); power++)
        amount /= 1000;
    wm__put_rounded(page, amount);
    wm__appendf(page, "%s%s", (strlen(unit) == 1 ? symbols : words)[power], unit);
}

void wm__put_seconds(wm__buffer *page, double seconds) {
    const bool is_brief = seconds && seconds < 0.9995;
    wm__put_rounded(page, is_brief ? 1000 * seconds : seconds);
    wm__appendf(page, is_brief ? " ms" : " s");
}
