/* What the symbols of a compiled job say about it. The ELF files come from the compilers. */
#include "base/common.h"
#include "compile/compile.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JOB_NAMESPACE "7wm__job"

typedef struct {
    const char *name;
    unsigned type;
    bool writable;
    uint64_t offset, size; // Of its bytes in the file. The size is 0 if it has none there.
} symbol;

// The first symbol that has `part` in its name, and that `wanted` accepts. Without one it has no
// name.
static symbol find_symbol(const wm__buffer *elf, const char *part, bool (*wanted)(symbol)) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf->data;
    if (elf->size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > elf->size)
        return (symbol){0};
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(elf->data + header->e_shoff);
    const char *section_names = elf->data + sections[header->e_shstrndx].sh_offset;
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        const Elf64_Sym *symbols = (const Elf64_Sym *)(elf->data + table->sh_offset);
        for (size_t i = 0; table->sh_type == SHT_SYMTAB && i < table->sh_size / sizeof *symbols;
             i++) {
            symbol found = {elf->data + sections[table->sh_link].sh_offset + symbols[i].st_name,
                            ELF64_ST_TYPE(symbols[i].st_info), false, 0, 0};
            if (symbols[i].st_shndx < header->e_shnum) {
                const Elf64_Shdr *home = &sections[symbols[i].st_shndx];
                found.writable = home->sh_flags & SHF_WRITE &&
                                 strcmp(section_names + home->sh_name, ".data.rel.ro") != 0;
                found.offset = home->sh_offset + symbols[i].st_value - home->sh_addr;
                found.size = home->sh_type == SHT_NOBITS ? 0 : symbols[i].st_size;
            }
            if (strstr(found.name, part) && wanted(found))
                return found;
        }
    }
    return (symbol){0};
}

static bool is_mutable(symbol found) {
    return found.writable && (found.type == STT_OBJECT || found.type == STT_TLS) &&
           !wm__starts_with(found.name, "_ZGV");
}

// A mangled variable ends in its name's size and its name, then E or a number to tell twins apart.
static void demangle_variable(const char *mangled, char *name, size_t size) {
    snprintf(name, size, "%s", mangled);
    for (const char *at = mangled + 1; *at; at++) {
        char *start;
        size_t length = strtoul(at, &start, 10);
        if (isdigit((unsigned char)*at) && strchr("bLE", at[-1]) && length <= strlen(start) &&
            start[length + strspn(start + length, "E_.0123456789")] == '\0') {
            snprintf(name, size, "%.*s", (int)length, start);
            return;
        }
    }
}

wm_status wm__refuse_mutable_globals(const wm__job_source *source, const wm__buffer *library) {
    const char *mangled = find_symbol(library, JOB_NAMESPACE, is_mutable).name;
    if (!mangled)
        return WM_OK;
    char name[256];
    demangle_variable(mangled, name, sizeof name);
    return wm__report_mutable_global(source, name);
}

static bool is_users_function(symbol found) {
    const char *name = strstr(found.name, JOB_NAMESPACE) + strlen(JOB_NAMESPACE);
    return found.type == STT_FUNC && strncmp(name + strspn(name, "L0123456789"), "wm_", 3) != 0;
}

bool wm__may_recurse(const wm__buffer *cubin) {
    return find_symbol(cubin, JOB_NAMESPACE, is_users_function).name;
}

static bool has_bytes(symbol found) {
    return found.size;
}

bool wm__read_symbol(const wm__buffer *elf, const char *name, void *bytes, size_t size) {
    const symbol found = find_symbol(elf, name, has_bytes);
    return found.name && found.size >= size && found.offset + size <= elf->size &&
           memcpy(bytes, elf->data + found.offset, size);
}

static bool is_inexact_math(symbol found) {
    static const char *const names[] = {
        "acos", "acosh", "asin", "asinh",  "atan",  "atan2", "atanh",  "cbrt",  "cos",   "cosh",
        "erf",  "erfc",  "exp",  "exp2",   "expm1", "hypot", "lgamma", "log",   "log10", "log1p",
        "log2", "pow",   "sin",  "sincos", "sinh",  "tan",   "tanh",   "tgamma"};
    for (size_t i = 0; i < WM__COUNT(names); i++) {
        const char *rest = found.name;
        if (wm__take_prefix(&rest, names[i]) && strcspn(rest, "@") == (*rest == 'f'))
            return true;
    }
    return false;
}

bool wm__calls_inexact_math(const wm__buffer *library) {
    return find_symbol(library, "", is_inexact_math).name;
}
