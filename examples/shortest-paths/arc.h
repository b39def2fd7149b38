#include <warpmill/job.h>

typedef struct {
    int64_t to;
    double weight;
} arc;
