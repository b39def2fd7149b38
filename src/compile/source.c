#include "compile/compile.h"

#include "base/files.h"
#include "compile/embedded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EXAMPLES "examples/"

bool wm_example_file(size_t index, const char **name, const char **text) {
    for (const wm__embedded_file *file = wm__embedded_files; file->path; file++)
        if (strncmp(file->path, EXAMPLES, strlen(EXAMPLES)) == 0 && index-- == 0)
            return *name = file->path + strlen(EXAMPLES), *text = file->text, true;
    return false;
}

static bool is_example(const char *name) {
    const char *file, *text;
    size_t size = strlen(name);
    for (size_t i = 0; wm_example_file(i, &file, &text); i++)
        if (strncmp(file, name, size) == 0 && strcmp(file + size, ".c") == 0)
            return true;
    return false;
}

wm_status wm__check_job_name(const char *name) {
    struct stat file;
    if (is_example(name) || (stat(name, &file) == 0 && S_ISREG(file.st_mode)))
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "the job %s is neither a file nor an example; check the path, or see "
                    "`warpmill examples`",
                    name);
}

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
        if (strncmp(text, "# ", 2) != 0 || !last_quote) {
            wm__appendf(&source->text, "%.*s\n", (int)size, text);
            if (is_own && indent < size)
                wm__appendf(&source->own_text, "%.*s\n", (int)(size - indent), text + indent);
        } else if (text[2] != '0') {
            const char *file = strchr(text, '"') + 1;
            is_own = strncmp(file, ours, strlen(ours)) != 0 ||
                     strncmp(file + strlen(ours), "/" EXAMPLES, strlen("/" EXAMPLES)) == 0;
            wm__appendf(&source->text, "#line %.*s\n", (int)(last_quote - text - 1), text + 2);
        }
        text += size + (text[size] != '\0');
    }
    WM__TRY(wm__buffer_status(&source->own_text));
    return wm__buffer_status(&source->text);
}

wm_status wm__preprocess(const wm__cache *cache, const char *name, wm__job_source *source) {
    source->cache = cache;
    if (is_example(name))
        WM__TRY(wm__format_path(source->path, "%s/" EXAMPLES "%s.c", cache->sources, name));
    else // The compiler would take a name that starts with - or @ for options.
        WM__TRY(wm__format_path(source->path, "%s%s", strchr("-@", *name) ? "./" : "", name));
    WM__TRY(check_readable(source->path));

    char include[PATH_MAX];
    WM__TRY(wm__format_path(include, "-I%s/include", cache->sources));
    wm__buffer output = {0};
    wm_status status =
        wm__run_cxx(source, (const char *[]){"-E", include, source->path, NULL}, "", &output);
    if (status == WM_OK)
        status = rewrite_line_marks(output.data, source);
    wm__buffer_free(&output);
    if (status == WM_OK && !strstr(wm__buffer_text(&source->text), "struct wm__declaration"))
        status = wm__fail(WM_ECOMPILE,
                          "%s is not a job: it must include <warpmill/job.h> and end with "
                          "WM_JOB(.map = your_function);",
                          source->path);
    if (status != WM_OK)
        wm__buffer_free(&source->text), wm__buffer_free(&source->own_text);
    return status;
}

wm_status wm__make_unit(const wm__job_source *source, const char *target, wm__variant variant,
                        wm__buffer *unit) {
    wm__appendf(unit,
                "#define WM__MAP_ONLY %d\n"
                "namespace wm__libc {\n"
                "#include <%s.h>\n"
                "#include <libc.h>\n"
                "namespace wm__job {\n"
                "%s"
                "#line 1 \"<warpmill>\"\n"
                "#include <calls.h>\n"
                "#include <%s_entry.h>\n"
                "}}\n",
                variant.map_only, target, source->text.data, target);
    return wm__buffer_status(unit);
}
