#include <stdint.h>

#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "d"
#define PRIu64 "u"
#define PRIx64 "x"
