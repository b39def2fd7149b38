// Turns pairs into text, or text into pairs. The engine defines KEY, VALUE and SORTED, and
// for side data from files, TABLE.
#include <warpmill/job.h>

typedef KEY key_type;
typedef VALUE value_type;

WM_PAIRS(key_type, value_type);

#ifdef TABLE
WM_JOB(.sorted = SORTED, .table = true, .needs_fields = true, .header_param = "warpmill.columns");
#else
// The types' fields have names that mean nothing.
WM_JOB(.sorted = SORTED, .columns = "");
#endif
