/* What src/compile/source.c puts before a job for the CPU, with every part of the runtime. The job
 * follows, in wm__libc::wm__job. */
#define WM__STAGE 0
#define WM__KEEP_PAIRS 0
#define WM__ONLY_PAIRS 0
#ifndef WM__READS_COLUMNS
#define WM__READS_COLUMNS 0
#endif
#define WM__WRITES_TABLE WM__READS_COLUMNS
#define WM__WRITES_ESCAPED 1
#define WM__READS_ESCAPED 1
namespace wm__libc {
#include <cpu.h>
#include <libc.h>
} // namespace wm__libc
