#include "base/host/kernel_files.h"

#include <limits.h>
#include <stdio.h>

bool wm__find_line(const char *path, const char *prefix, char *rest, size_t size) {
    FILE *file = fopen(path, "re");
    char line[PATH_MAX];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = wm__starts_with(line, prefix);
    if (found)
        snprintf(rest, size, "%.*s", (int)strcspn(line + strlen(prefix), "\n"),
                 line + strlen(prefix));
    if (file)
        fclose(file);
    return found;
}

uint64_t wm__find_number(const char *path, const char *prefix, uint64_t unit) {
    char text[64], *end;
    if (!wm__find_line(path, prefix, text, sizeof text))
        return UINT64_MAX;
    uint64_t number = strtoull(text, &end, 10);
    return end == text || *text == '-' ? UINT64_MAX : number * unit;
}
