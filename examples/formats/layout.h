// What the first lines of a number table or a graph say about the rest.
#include <stdint.h>

// Hashes of a header's names, in any letter case.
typedef struct {
    uint64_t in_order, in_any_order;
} header_names;

typedef struct {
    uint64_t start;       // The offset of the first line of numbers.
    uint64_t past_header; // Just inside the last line before it with no number, or 0.
    header_names header;  // Of that line.
    int64_t header_file;  // Its file, or that of a Matrix Market banner. See file_of.
    int64_t width;        // How many numbers the first line of them has.

    // For an edge list, which may have further columns of any kind.
    int64_t has_weights, has_text;

    // For a Matrix Market file, in which that line is the size. Its banner says if it has weights.
    int64_t is_market;
    int64_t mirror; // 1 if it is symmetric, and -1 if skew-symmetric.
    int64_t rows, columns, entries;
} file_layout;
