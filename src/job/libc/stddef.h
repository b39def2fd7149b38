#ifndef WM_LIBC_STDDEF_H
#define WM_LIBC_STDDEF_H

typedef unsigned long size_t;
typedef long ptrdiff_t;

#ifndef NULL
#define NULL nullptr
#endif

#endif
