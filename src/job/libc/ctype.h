/* The functions are in ../libc.h, which every job sees. */
#include <stddef.h>
