#include <warpmill/warpmill.h>

const char *wm_version(void) {
    return WM__VERSION;
}
