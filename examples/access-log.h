// Reads a line of a web server's access log, in the Common or Combined Log Format:
// 192.0.2.7 - - [10/Oct/2026:13:55:36 -0700] "GET /index.html HTTP/1.1" 200 2326
// A virtual host may come first, the visitor may head a list of proxies, and a user's name or a URL
// may have spaces.
#include <warpmill/job.h>

typedef struct {
    wm_bytes visitor, url;
    int64_t time, size;
} request;

static bool is_address(wm_bytes word) {
    size_t dots = 0, colons = 0;
    bool has_name = false;
    for (size_t i = 0; i < word.size; i++) {
        char byte = word.data[i];
        dots += byte == '.';
        colons += byte == ':';
        has_name |= byte != '.' && byte != ',' && (byte < '0' || byte > '9');
    }
    return colons > 1 || (dots == 3 && !has_name);
}

// `who` is all before the time: any virtual host, the visitor, an identity and a user.
static wm_bytes find_visitor(wm_task *task, wm_bytes who) {
    wm_bytes word[3] = {};
    wm_split_log(who, word, 3);
    if (wm_ends_with(word[0], ","))
        return word[0];
    if (is_address(word[0])) {
        if (!is_address(word[1]))
            return word[0];
        int64_t place = wm_param_int(task, "visitor", 0);
        if (place != 1 && place != 2)
            wm_fail(task, "the line starts with two addresses, and either may be the server's; add "
                          "-D visitor=1 or -D visitor=2 to say which is the visitor's");
        return place == 1 ? word[0] : word[1];
    }
    bool has_late_identity = !wm_equal(word[1], "-") && wm_equal(word[2], "-");
    bool has_host = is_address(word[1]) || wm_contains(word[0], ":") || has_late_identity;
    return has_host ? word[1] : word[0];
}

// Servers also log requests that timed out or were not HTTP.
static wm_bytes find_url(wm_bytes text) {
    wm_bytes method, url;
    if (!wm_next_word(&text, &method) || !wm_next_word(&text, &url))
        return "-";
    if (wm_starts_with(text, " HTTP/"))
        return url;
    int64_t version = wm_find(text, " HTTP/");
    url.size += version < 0 ? text.size : (size_t)version;
    return wm_trim(url);
}

// False for a blank line. Any other line that is not a request is a bad record.
static bool read_request(wm_task *task, wm_bytes line, request *found) {
    enum { VISITOR, IDENTITY, USER, TIME, REQUEST, STATUS, SIZE, FIELDS };
    wm_bytes field[FIELDS];
    // A log that was truncated under its writer starts with NULs.
    while (line.size && line.data[0] == '\0')
        line = wm_slice(line, 1, line.size);
    size_t count = wm_split_log(line, field, FIELDS);
    if (count == 0)
        return false;
    if ((uint8_t)line.data[0] < '\t')
        wm_reject(task, "the line starts with a control character, and not only with the NULs that "
                        "rotating a log leaves");
    if (count > TIME && field[TIME].data[-1] != '[') {
        size_t time_at = (size_t)wm_find(line, " [");
        count =
            TIME + wm_split_log(wm_slice(line, time_at, line.size), field + TIME, FIELDS - TIME);
        field[VISITOR] = find_visitor(task, wm_slice(line, 0, time_at));
    }
    found->size = 0;
    if (count < FIELDS || !wm_parse_time(field[TIME], &found->time) ||
        !(wm_equal(field[SIZE], "-") || wm_parse_int(field[SIZE], &found->size)))
        wm_reject(task, "expected the Common Log Format, but found \"%.200s\"", line);
    found->visitor = wm_slice(field[VISITOR], 0, (size_t)wm_find(field[VISITOR], ","));
    found->url = find_url(field[REQUEST]);
    return true;
}
