#include "compile/compile.h"

#include "base/common.h"
#include "base/files.h"
#include "compile/embedded.h"
#include "compile/kernels.h"
#include "compile/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wm_status check_readable(const char *path) {
    wm__buffer text = {0};
    wm_status status = wm__read_file(path, &text);
    if (status == WM_OK && memchr(text.data, '\0', text.size))
        status = wm__fail(WM_ECOMPILE, "the job %s is binary or UTF-16; save it as UTF-8", path);
    wm__buffer_free(&text);
    return status;
}

// NVRTC knows `#line 12 "file"`, but not the preprocessor's own `# 12 "file" 1`.
static wm_status rewrite_line_marks(const char *text, wm__job_source *source) {
    const char *ours = source->cache->sources;
    for (bool is_own = false; *text;) {
        size_t size = strcspn(text, "\n"), indent = strspn(text, " ");
        const char *last_quote = memrchr(text, '"', size);
        if (!wm__starts_with(text, "# ") || !last_quote) {
            wm__appendf(&source->text, "%.*s\n", (int)size, text);
            if (is_own && indent < size)
                wm__appendf(&source->own_text, "%.*s\n", (int)(size - indent), text + indent);
        } else if (text[2] != '0') {
            const char *file = strchr(text, '"') + 1;
            is_own = !wm__starts_with(file, ours) || wm__starts_with(file, source->path) ||
                     wm__starts_with(file + strlen(ours), "/" WM__EXAMPLES);
            wm__appendf(&source->text, "#line %.*s\n", (int)(last_quote - text - 1), text + 2);
        }
        text += size + (text[size] != '\0');
    }
    WM__TRY(wm__buffer_status(&source->own_text));
    return wm__buffer_status(&source->text);
}

wm_status wm__preprocess(const wm__cache *cache, const wm__job_place *place,
                         const wm__strings *macros, wm__job_source *source) {
    source->cache = cache;
    WM__TRY(wm__job_path(cache, place, source->path));
    WM__TRY(check_readable(source->path));

    char include[PATH_MAX];
    WM__TRY(wm__format_path(include, "-I%s/include", cache->sources));
    wm__buffer output = {0};
    const char *flags[WM__MOST_MACROS + 5] = {"-E", include, source->path}, **next = flags + 3;
    if (wm__is_cuda_file(source->path))
        *next++ = "-DWM__CUDA";
    WM__FOR (macro, *macros)
        *next++ = *macro;
    wm_status status = wm__run_cxx(source, flags, "", &output);
    if (status == WM_OK)
        status = rewrite_line_marks(output.data, source);
    wm__buffer_free(&output);
    if (status != WM_OK) {
        wm__buffer_free(&source->text);
        wm__buffer_free(&source->own_text);
    }
    return status;
}

wm_status wm__check_is_job(const wm__job_source *source) {
    return strstr(wm__buffer_text(&source->text), "struct wm__declaration")
               ? WM_OK
               : wm__fail(WM_ECOMPILE,
                          "%s is not a job: it must include <warpmill/job.h> and end with "
                          "WM_JOB(.map = your_function); or, to run a flow, name its folder",
                          source->path);
}

wm_status wm__make_unit(const wm__job_source *source, const char *target, wm__variant variant,
                        wm__buffer *unit) {
    wm__appendf(unit,
                "#define WM__STAGE %d\n"
                "#define WM__KEEP_PAIRS %d\n"
                "#define WM__ONLY_PAIRS %d\n"
                "#define WM__READS_COLUMNS %d\n"
                "#define WM__WRITES_ESCAPED %d\n"
                "#define WM__READS_ESCAPED %d\n"
                "#define WM__WRITES_TABLE %d\n"
                "namespace wm__libc {\n"
                "#include <%s.h>\n"
                "#include <libc.h>\n"
                "namespace wm__job {\n",
                variant.stage, variant.keeps_pairs, variant.only_pairs, variant.reads_columns,
                variant.writes_escaped, variant.reads_escaped, variant.writes_table, target);
    if (strcmp(target, "gpu") == 0)
        wm__append_for_nvrtc(unit, source->text.data);
    else
        wm__append(unit, source->text.data, source->text.size);
    wm__appendf(unit,
                "#line 1 \"<warpmill>\"\n"
                "#include <calls.h>\n"
                "%s"
                "#include <%s_entry.h>\n"
                "}}\n",
                wm__buffer_text(&source->epilogue), target);
    return wm__buffer_status(unit);
}
