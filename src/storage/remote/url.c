#include "base/common.h"
#include "storage/remote/store.h"

#include <stdio.h>
#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const struct {
    const char *scheme;
    const wm__object_store *store;
} stores[] = {
    {"s3", &wm__s3},           {"s3a", &wm__s3},           {"hdfs", &wm__webhdfs},
    {"webhdfs", &wm__webhdfs}, {"swebhdfs", &wm__webhdfs}, {"https", &wm__https},
};

bool wm__is_url(const char *name) {
    size_t scheme = strspn(name, LETTERS_AND_DIGITS "+");
    return scheme > 0 && wm__starts_with(name + scheme, "://");
}

bool wm__is_link(const char *name) {
    return strncasecmp(name, "https://", strlen("https://")) == 0;
}

int wm__shown_bytes(const char *name) {
    const char *link = strcasestr(name, "https://");
    return (int)(link ? (size_t)(link - name) + strcspn(link, "?#") : strlen(name));
}

bool wm__is_authority(const char *text, size_t size) {
    return size < sizeof((wm__url *)0)->authority &&
           strspn(text, LETTERS_AND_DIGITS "-._:[]") >= size;
}

static bool has_dot_folder(const char *path) {
    for (; (path = strstr(path, "/.")); path++) {
        const char *end = path + 2 + (path[2] == '.');
        if (!*end || *end == '/')
            return true;
    }
    return false;
}

// A query, or what comes before an @, may be secret, so no message shows them.
wm_status wm__parse_url(const char *text, wm__url *url) {
    const int scheme_bytes = (int)strcspn(text, ":");
    const char *authority = text + scheme_bytes + strlen("://");
    *url = (wm__url){0};
    for (size_t i = 0; i < WM__COUNT(stores); i++) {
        if (strncasecmp(text, stores[i].scheme, (size_t)scheme_bytes) == 0 &&
            !stores[i].scheme[scheme_bytes]) {
            url->store = stores[i].store;
            strcpy(url->scheme, stores[i].scheme);
        }
    }
    if (!url->store)
        return wm__fail(WM_EARGUMENT,
                        "warpmill has no %.*s://; it has s3://, hdfs://, webhdfs://, swebhdfs:// "
                        "and https://. Use one of those, or pipe the data to the input -",
                        scheme_bytes, text);
    const size_t size = strcspn(authority, url->store == &wm__https ? "/?#" : "/");
    const bool has_login =
        memchr(authority, '@', size) || (url->store == &wm__s3 && memchr(authority, ':', size));
    if (has_login || !wm__is_authority(authority, size) ||
        (!size && strcmp(url->scheme, "hdfs") != 0))
        return wm__fail(WM_EARGUMENT, "a URL that starts with %s:// %s", url->scheme,
                        has_login ? "has a login or a port in place of a name; see docs/remote.md "
                                    "for where those go"
                                  : "has no proper host or bucket; check it");
    snprintf(url->authority, sizeof url->authority, "%.*s", (int)size, authority);
    url->path = authority + size;
    // A server or a proxy might resolve them, and reach another folder.
    return url->store->list && has_dot_folder(url->path)
               ? wm__fail(WM_EARGUMENT, "%s has . or .. as a folder; write the path out", text)
               : WM_OK;
}
