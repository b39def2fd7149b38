/* Prints inputs as `hadoop fs -text` does. */
#ifndef WM_FORMAT_CAT_H
#define WM_FORMAT_CAT_H

#include "storage/inputs.h"

wm_status wm__print_decoded(const wm__input_list *list, int fd);

#endif
