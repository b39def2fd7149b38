#include "compile/kernels.h"

#include "base/common.h"
#include "base/files.h"
#include "compile/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// What WM_KERNEL leaves in the text.
#define MARK "struct wm__kernel_"
#define VIEW "wm__view"

enum { CUDA_PARAMETERS = 2 };

bool wm__has_kernels(const wm__job_source *file) {
    return strstr(wm__buffer_text(&file->text), MARK);
}

bool wm__is_cuda_file(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, ".cu") == 0;
}

wm_status wm__blame_kernel(const wm__kernel_source *kernel, wm_status status) {
    return status == WM_OK ? status
                           : wm__fail(status, "%s: in the kernel %s: %s", kernel->place,
                                      kernel->name, wm_last_error());
}

// ---- Reading ----

// Gives the text after the next kernel's name, or NULL.
static const char *next_kernel(const char *text, char name[WM__NAME_BYTES]) {
    if (!(text = strstr(text, MARK)))
        return NULL;
    text += strlen(MARK);
    const size_t size = strcspn(text, "; \n");
    *(char *)mempcpy(name, text, size < WM__NAME_BYTES ? size : WM__NAME_BYTES - 1) = '\0';
    return text + size;
}

static wm_status find_place(const char *text, const char *at, char *place) {
    const char *file = "\"", *line_start = text;
    long line = 1;
    for (const char *end; (end = strchr(line_start, '\n')) && end < at; line_start = end + 1)
        line = wm__starts_with(line_start, "#line ") ? strtol(line_start + 6, (char **)&file, 10)
                                                     : line + 1;
    file += strcspn(file, "\"") + 1;
    return wm__format_path(place, "%.*s:%ld", (int)strcspn(file, "\""), file, line);
}

static const char *skip_blanks(const char *text) {
    while (isspace((unsigned char)*text) || (text[-1] == '\n' && *text == '#'))
        text += *text == '#' ? strcspn(text, "\n") : 1;
    return text;
}

static wm_status read_literals(const char **text, char *joined) {
    const char *at = skip_blanks(strchrnul(*text, ',') + 1);
    size_t size = 0;
    for (; *at == '"'; at = skip_blanks(at + 1)) {
        while (*++at && *at != '"') {
            if (size == WM__ANNOTATION_BYTES - 1)
                return wm__fail(WM_ECOMPILE, "an annotation has under %d bytes; shorten it",
                                WM__ANNOTATION_BYTES);
            const bool is_escape = *at == '\\' && at[1];
            at += is_escape;
            joined[size++] = (char)(is_escape && strchr("nrt", *at) ? ' ' : *at);
        }
        if (!*at)
            break;
    }
    *text = at;
    return *at == ')' && size ? WM_OK
                              : wm__fail(WM_ECOMPILE, "WM_KERNEL takes a name, an annotation in "
                                                      "double quotes, and the parameters");
}

static wm_status add_parameter(const char *file, const char *start, const char *end,
                               wm__annotation *annotation) {
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    const char *name = end;
    while (name > start && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    if (annotation->nparameters == WM__MOST_PARAMETERS)
        return wm__fail(WM_ECOMPILE, "a kernel has up to %d parameters", WM__MOST_PARAMETERS);
    if (name == end || name == skip_blanks(start) || end - name >= WM__NAME_BYTES ||
        memchr(start, '*', (size_t)(end - start)) || memchr(start, '&', (size_t)(end - start)))
        return wm__fail(WM_ECOMPILE,
                        "write each parameter as a type and a name, such as `float scale` or "
                        "`wm_vector(const float) in`, unlike `%.*s`",
                        (int)(end - start < 200 ? end - start : 200), start);
    wm__kernel_parameter *added = &annotation->parameters[annotation->nparameters++];
    memcpy(added->name, name, (size_t)(end - name));
    const char *type = memmem(start, (size_t)(end - start), VIEW, strlen(VIEW));
    added->is_array = type != NULL;
    added->type_offset = type ? (size_t)(type - file) : 0;
    return WM_OK;
}

static wm_status read_parameters(const char *file, const char *text, wm__kernel_source *kernel) {
    const char *start = strchrnul(text, '(');
    int depth = 0, skipped = kernel->is_cuda ? CUDA_PARAMETERS : 0;
    for (const char *at = start += *start != '\0'; *at && depth >= 0; at++) {
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (depth >= 0 && (depth || *at != ','))
            continue;
        WM__TRY(skipped-- > 0 ? WM_OK
                              : add_parameter(file, skip_blanks(start), at, &kernel->annotation));
        start = at + 1;
    }
    return WM_OK;
}

static wm_status read_declaration(const char *file, const char *text, wm__kernel_source *kernel) {
    WM__TRY(read_literals(&text, kernel->annotation.text));
    WM__TRY(read_parameters(file, text, kernel));
    return wm__parse_annotation(&kernel->annotation);
}

wm_status wm__read_kernel(const wm__job_source *file, const char *name, wm__kernel_source *kernel) {
    const char *text = wm__buffer_text(&file->text), *at = text;
    memset(kernel, 0, sizeof *kernel);
    while ((at = next_kernel(at, kernel->name)) && strcmp(kernel->name, name) != 0)
        continue;
    if (!at)
        return wm__fail(WM_EARGUMENT,
                        "%s has no kernel %.100s; it must include <warpmill/kernel.h>, and have "
                        "a WM_KERNEL of that name",
                        file->path, name);
    kernel->is_cuda = wm__is_cuda_file(file->path);
    WM__TRY(find_place(text, at, kernel->place));
    return wm__blame_kernel(kernel, read_declaration(text, at, kernel));
}

// ---- Compiling ----

static int operation_of(const wm__annotation *annotation, int parameter) {
    for (int m = 0; m < annotation->nmentions; m++)
        if (annotation->mentions[m].parameter == parameter &&
            annotation->mentions[m].mode == WM__REDUCES)
            return (int)annotation->mentions[m].operation;
    return -1;
}

static void write_call(const wm__annotation *annotation, wm__buffer *unit) {
    static const char *const indices[] = {"global", "block", "local"};
    wm__appendf(unit, "#define WM__DIMENSIONS %d\n#define WM__SIGNATURE", annotation->dimensions);
    for (int i = 0; i < annotation->nparameters; i++)
        wm__appendf(unit, " WM__TYPE(%d)", i);
    wm__appendf(unit, "\n#define WM__BINDINGS");
    for (int i = 0; i < annotation->nparameters; i++)
        if (annotation->parameters[i].binding == WM__UNBOUND)
            wm__appendf(unit, " WM__BIND(%d, %d)", i, operation_of(annotation, i));
    wm__appendf(unit, "\n#define WM__ARGUMENTS ");
    for (int i = 0; i < annotation->nparameters; i++) {
        const wm__kernel_parameter *parameter = &annotation->parameters[i];
        if (parameter->binding == WM__UNBOUND)
            wm__appendf(unit, "%swm__given_%d", i ? ", " : "", i);
        else
            wm__appendf(unit, "%swm__at.%s[%d]", i ? ", " : "", indices[parameter->binding],
                        parameter->dimension);
    }
}

// Gives each array that is reduced a type that cannot be assigned to.
static void write_text(const char *file, const wm__annotation *annotation, wm__buffer *text) {
    size_t copied = 0;
    for (int i = 0; i < annotation->nparameters; i++) {
        const size_t offset = annotation->parameters[i].type_offset;
        if (!annotation->parameters[i].is_array || operation_of(annotation, i) < 0)
            continue;
        wm__appendf(text, "%.*swm__reduced_view", (int)(offset - copied), file + copied);
        copied = offset + strlen(VIEW);
    }
    wm__appendf(text, "%s", file + copied);
}

// CUDA keeps its own maths. Outside the kernel's body, its blockIdx would count within one piece.
static wm_status make_unit(const wm__job_source *file, const wm__kernel_source *kernel,
                           wm__kernel_target target, wm__buffer *unit) {
    wm__appendf(unit,
                "#define WM__CHECKS %d\n"
                "#define WM__IS_CUDA %d\n"
                "namespace wm__libc {\n"
                "#include <%s.h>\n"
                "%s\n"
                "#include <kernels/views.h>\n"
                "namespace wm__job {\n",
                target.checks, kernel->is_cuda, target.architecture ? "gpu" : "cpu",
                kernel->is_cuda ? "constexpr struct pass_it_from_the_kernel {} blockIdx, gridDim;"
                                : "#include <libc.h>");
    wm__buffer text = {0};
    write_text(file->text.data, &kernel->annotation, &text);
    if (target.architecture && !kernel->is_cuda)
        wm__append_for_nvrtc(unit, wm__buffer_text(&text));
    else
        wm__append(unit, text.data, text.size);
    unit->failed |= text.failed;
    wm__buffer_free(&text);
    wm__appendf(unit, "#line 1 \"<warpmill>\"\n#define WM__NAME %s\n", kernel->name);
    write_call(&kernel->annotation, unit);
    wm__appendf(unit, "\n#include <kernels/entry.h>\n}}\n");
    return wm__buffer_status(unit);
}

// NULL if the types suit it.
static const char *find_misfit(const wm__mention *mention, wm__parameter_type type,
                               bool is_only_read) {
    if (mention->axes && mention->axes != type.dimensions)
        return "give an index or a slice for each of this array's dimensions, or none";
    if (is_only_read != type.is_const)
        return is_only_read ? "this array is only read, so declare its elements const"
                            : "this array is changed, so its elements cannot be const";
    if (mention->mode == WM__REDUCES && type.bytes < 4)
        return "a reduction needs elements of 32 or 64 bits";
    if (mention->mode == WM__REDUCES && type.is_float &&
        (mention->operation == WM__AND || mention->operation == WM__OR))
        return "& and | reduce integers, not floats";
    return NULL;
}

static wm_status check_types(const wm__kernel_source *kernel) {
    const wm__annotation *annotation = &kernel->annotation;
    const wm__mention *first = annotation->mentions, *end = first + annotation->nmentions;
    for (const wm__mention *mention = first; mention < end; mention++) {
        bool is_only_read = true;
        for (const wm__mention *other = first; other < end; other++)
            is_only_read &= other->parameter != mention->parameter || other->mode == WM__READS;
        const char *misfit = find_misfit(mention, kernel->types[mention->parameter], is_only_read);
        if (misfit) {
            wm__point_at(annotation, mention->column, "%s", misfit);
            return WM_ECOMPILE;
        }
    }
    for (const wm__term *term = annotation->terms; term < annotation->terms + annotation->nterms;
         term++) {
        if (term->kind == WM__SCALAR && kernel->types[term->left].is_float) {
            wm__point_at(annotation, term->column, "an index is made of integers");
            return WM_ECOMPILE;
        }
    }
    for (int i = 0; i < annotation->nparameters; i++)
        if (!annotation->parameters[i].is_array && kernel->types[i].dimensions)
            return wm__fail(WM_ECOMPILE,
                            "spell the type of %s with wm_vector, wm_matrix or wm_volume, and "
                            "not through a typedef",
                            annotation->parameters[i].name);
    return WM_OK;
}

wm_status wm__compile_kernel(const wm__job_source *file, wm__kernel_source *kernel,
                             wm__kernel_target target, wm__binary *binary) {
    wm__buffer unit = {0};
    if (kernel->is_cuda && !target.architecture)
        return wm__fail(WM_EDEVICE,
                        "%s is CUDA, which runs only on a GPU; for the CPU, write the kernel for "
                        "one element, in a .c file",
                        file->path);
    wm_status status = make_unit(file, kernel, target, &unit);
    if (status == WM_OK)
        status = target.architecture
                     ? wm__compile_unit_for_gpu(file, unit.data, kernel->is_cuda,
                                                target.architecture, binary)
                     : wm__compile_unit_for_cpu(file, unit.data, true, target.debug, binary);
    wm__buffer_free(&unit);
    WM__TRY(status);
    if (!wm__read_symbol(&binary->bytes, "wm__signature", kernel->types,
                         (size_t)kernel->annotation.nparameters * sizeof *kernel->types))
        return wm__fail(WM_ECOMPILE, "the compiler left out the types of %s; use another compiler",
                        kernel->name);
    return wm__blame_kernel(kernel, check_types(kernel));
}

static wm_status compile_named(const wm__job_source *file, const char *name,
                               wm__kernel_target target) {
    wm__kernel_source *kernel = malloc(sizeof *kernel);
    wm__binary binary = {0};
    wm_status status = kernel ? wm__read_kernel(file, name, kernel) : wm__fail_memory();
    if (status == WM_OK && (target.architecture || !kernel->is_cuda))
        status = wm__compile_kernel(file, kernel, target, &binary);
    wm__buffer_free(&binary.bytes);
    free(kernel);
    return status;
}

wm_status wm__compile_all_kernels(const wm__job_source *file, unsigned architecture) {
    char name[WM__NAME_BYTES];
    for (const char *at = file->text.data; (at = next_kernel(at, name));)
        for (int checks = 0; checks <= (architecture > 0); checks++)
            WM__TRY(compile_named(file, name, (wm__kernel_target){architecture, checks, false}));
    return WM_OK;
}
