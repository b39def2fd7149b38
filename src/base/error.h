/* The failing site describes a failure once, for wm_last_error; its callers pass the status up. */
#ifndef WM_BASE_ERROR_H
#define WM_BASE_ERROR_H

#include <warpmill/warpmill.h>

enum { WM__ERROR_BYTES = 8192 };

/* The arguments may include wm_last_error(). */
void wm__describe(const char *format, ...);

/* "cannot ACTION PATH", with errno's text and a remedy. */
void wm__describe_errno(const char *action, const char *path);

#define wm__fail(status, ...) (wm__describe(__VA_ARGS__), (status))
#define wm__fail_errno(action, path) (wm__describe_errno(action, path), WM_EIO)
#define wm__fail_memory() wm__fail(WM_ENOMEM, "out of host memory; free some and run again")

static inline wm_status wm__allocated(bool succeeded) {
    return succeeded ? WM_OK : wm__fail_memory();
}

/* For functions that have nothing to release. */
#define WM__TRY(call)                                                                              \
    do {                                                                                           \
        wm_status tried = (call);                                                                  \
        if (tried != WM_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

#endif
