#include "engine/output/standard_output.h"

#include "base/files.h"

#include <unistd.h>

wm_status wm__write_standard_output(wm__run_output *output, const char *bytes, size_t size,
                                    bool is_last) {
    wm__buffer sealed = {0};
    wm_status status =
        output->exec->recipients
            ? wm__encrypt(&output->sealer, output->exec->recipients, bytes, size, is_last, &sealed)
            : WM_OK;
    if (status == WM_OK)
        status = wm__write_all(STDOUT_FILENO, "standard output",
                               output->exec->recipients ? sealed.data : bytes,
                               output->exec->recipients ? sealed.size : size, WM__AT_END);
    wm__buffer_free(&sealed);
    return status;
}

// While a sum may yet turn out not to fit, text for standard output waits in a temporary file.
wm_status wm__print_or_withhold(wm__run_output *output, const char *bytes, size_t size) {
    wm__scratch **withheld = &output->withheld;
    if (!*withheld && wm__all_sums_fit(&output->exec->sums))
        return wm__write_standard_output(output, bytes, size, false);
    if (!*withheld)
        WM__TRY(
            wm__scratch_open(wm__temp_dir(output->exec), output->exec->disk.is_secret, withheld));
    return wm__scratch_write(*withheld, bytes, size, WM__AT_END);
}

static wm_status print_text(void *output, const wm__source *source, const char *text,
                            size_t *size) {
    (void)source;
    return wm__write_standard_output(output, text, *size, false);
}

wm_status wm__finish_standard_output(wm__run_output *output, wm__scratch *rest) {
    if (rest) {
        const wm__input text = {"the output", wm__scratch_bytes(rest), .scratch = rest};
        WM__TRY(wm__read_through(&text, (wm__reading){WM__READ_RAW, .stop = &output->exec->stop},
                                 print_text, output));
    }
    return wm__write_standard_output(output, "", 0, true);
}
