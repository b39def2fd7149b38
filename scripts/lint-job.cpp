// The job JOB between the two halves of its runtime, as src/compile/source.c puts them together.
#include "fuzz/job_prologue.h"

namespace wm__libc::wm__job {
#include JOB // NOLINT(bugprone-suspicious-include)

#include <calls.h>
#ifdef PYTHON
#include <python/call.h>
#endif
#include <cpu_entry.h>
} // namespace wm__libc::wm__job
