#include "engine/core/parameters.h"

#include "base/common.h"
#include "engine/core/hadoop_options.h"
#include "engine/core/option_types.h"

#include <ctype.h>

const char *wm__find_parameter(const wm__run_settings *settings, const char *name) {
    const char *value = NULL;
    wm__add_name(settings->known_parameters, name);
    WM__FOR (each, settings->parameters)
        if (strcmp(each->name, name) == 0)
            value = each->value;
    return value;
}

const char *wm__hadoop_setting(const wm__run_settings *settings, const char *modern,
                               const char *fallback) {
    wm__add_name(settings->known_parameters, modern);
    WM__FOR (each, settings->parameters)
        if (strcmp(wm__modern_name(each->name), modern) == 0)
            fallback = each->value;
    return fallback;
}

static wm__option_value find_setting(const wm__run_settings *settings, const char *name) {
    return (wm__option_value){false, name, wm__hadoop_setting(settings, name, NULL), 0, INT64_MAX};
}

wm_status wm__number_setting(const wm__run_settings *settings, const char *name, uint64_t least,
                             uint64_t *number) {
    wm__option_value given = find_setting(settings, name);
    given.least = least;
    return given.value ? wm__count_option.parse(given, number) : WM_OK;
}

wm_status wm__switch_setting(const wm__run_settings *settings, const char *name, bool *is_on) {
    const wm__option_value given = find_setting(settings, name);
    return given.value ? wm__switch_option.parse(given, is_on) : WM_OK;
}

wm_status wm__separator_setting(const wm__run_settings *settings, const char *name,
                                const char **separator) {
    const wm__option_value given = find_setting(settings, name);
    if (!given.value)
        return WM_OK;
    if (!*given.value || strlen(given.value) > 256 || strpbrk(given.value, "\r\n"))
        return wm__refuse_value(given, "1 to 256 bytes with no line ending");
    *separator = given.value;
    return WM_OK;
}

wm_status wm__count_rows(const wm__run_settings *settings, uint64_t *rows) {
    static const char thousands[] = "kmbt";
    const uint64_t most = WM__NO_LIMIT / 1000;
    const char *value = wm__find_parameter(settings, "rows");
    char *end;
    if (!value)
        return wm__fail(WM_EARGUMENT, "the job makes its own input; say how much with -D rows=N");
    *rows = strtoull(value, &end, 10);
    const char *unit = *end ? strchr(thousands, tolower((unsigned char)*end)) : NULL;
    for (const char *each = thousands; unit && each <= unit && *rows <= most; each++)
        *rows *= 1000;
    if (!isdigit((unsigned char)*value) || end[unit != NULL] || *rows > most)
        return wm__refuse_value((wm__option_value){false, "rows", .value = value},
                                "a whole number such as 1000000, 5k, 20m or 1b");
    return WM_OK;
}
