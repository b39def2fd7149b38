/* libcurl is loaded on first use: it brings some thirty libraries, which local jobs and packs can
 * do without. */
#ifndef WM_STORAGE_REMOTE_CURL_H
#define WM_STORAGE_REMOTE_CURL_H

#include "base/error.h"

#include <curl/curl.h>

typedef struct {
    CURLcode (*global_init)(long flags);
    CURL *(*easy_init)(void);
    CURLcode (*easy_setopt)(CURL *handle, CURLoption option, ...);
    CURLcode (*easy_getinfo)(CURL *handle, CURLINFO info, ...);
    CURLcode (*easy_perform)(CURL *handle);
    const char *(*easy_strerror)(CURLcode code);
    void (*easy_reset)(CURL *handle);
    void (*easy_cleanup)(CURL *handle);
    time_t (*getdate)(const char *text, const time_t *unused);
} wm__curl_functions;

extern wm__curl_functions wm__curl;

wm_status wm__load_curl(void);

#endif
