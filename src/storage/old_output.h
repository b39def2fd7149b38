/* The local folder that --overwrite replaces. */
#ifndef WM_STORAGE_OLD_OUTPUT_H
#define WM_STORAGE_OLD_OUTPUT_H

#include "storage/outputs.h"

typedef struct {
    int fd;             /* -1 if there is none. */
    unsigned file_mode; /* For new parts: no more open than the folder, or than its old parts. */
} wm__old_output;

/* Refuses a folder that may not be replaced. The caller closes one that may. */
wm_status wm__open_old_output(const wm__output *output, wm__old_output *old);

/* Removes only what a job writes, so whatever else got into the folder survives. */
void wm__remove_output(int parent, const char *path, int folder);

#endif
