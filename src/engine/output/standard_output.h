/* Writes a run's text to standard output, encrypted if the run has recipients. */
#ifndef WM_ENGINE_OUTPUT_STANDARD_OUTPUT_H
#define WM_ENGINE_OUTPUT_STANDARD_OUTPUT_H

#include "engine/output/kinds.h"

wm_status wm__write_standard_output(wm__run_output *output, const char *bytes, size_t size,
                                    bool is_last);
wm_status wm__print_or_withhold(wm__run_output *output, const char *bytes, size_t size);
/* Prints the `rest`, which may be NULL, and ends any encryption. */
wm_status wm__finish_standard_output(wm__run_output *output, wm__scratch *rest);

#endif
