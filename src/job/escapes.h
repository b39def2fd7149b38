/* Text that one step leaves for the next keeps each record on one line. So a CR or an LF inside a
 * record is written as WM__ESCAPE and r or n, and that byte itself as WM__ESCAPE and e. UTF-8 never
 * has it, so most texts have no escape at all. Valid as C, C++ and CUDA. */
#ifndef WM_JOB_ESCAPES_H
#define WM_JOB_ESCAPES_H

#include "abi.h"

#define WM__ESCAPE '\xff'

/* What follows WM__ESCAPE for a byte; 0 for one that stands for itself. */
WM__SHARED_FUNCTION char wm__escape_letter(char byte) {
    return (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == WM__ESCAPE ? 'e' : '\0');
}

WM__SHARED_FUNCTION char wm__escaped_byte(char letter) {
    return (char)(letter == 'n' ? '\n' : letter == 'r' ? '\r' : WM__ESCAPE);
}

#endif
