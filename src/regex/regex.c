#include "regex/regex.h"

#include "base/common.h"
#include "regex/automata.h"
#include "regex/pcre.h"

typedef struct {
    wm__re_alphabet alphabet;
    wm__re_nfa forward, backward;
    wm__buffer forward_table, backward_table;
} automata;

// Adding to the program moves it.
static wm__re_program *header_of(const wm__regex *regex) {
    return (wm__re_program *)regex->program.data;
}

static uint32_t add_array(wm__regex *regex, const wm__buffer *array) {
    wm__buffer *program = &regex->program;
    wm__append(program, &(uint64_t){0}, wm__round_up(program->size, 8) - program->size);
    uint32_t offset = program->size;
    wm__append(program, array->data, array->size);
    return offset;
}

static wm_status add_nfa(wm__regex *regex, const wm__re_alphabet *alphabet, const wm__re_nfa *nfa) {
    wm__re_program header = *header_of(regex);
    header.nclasses = WM__LENGTH(alphabet->traits, uint16_t);
    header.nranges = WM__LENGTH(alphabet->ranges, wm__re_range);
    header.ranges = add_array(regex, &alphabet->ranges);
    header.traits = add_array(regex, &alphabet->traits);
    header.members = add_array(regex, &alphabet->members);
    header.ninstructions = WM__LENGTH(nfa->instructions, wm__re_instruction);
    header.instructions = add_array(regex, &nfa->instructions);
    header.search_entry = nfa->search_entry;
    header.match_entry = nfa->match_entry;
    WM__TRY(wm__buffer_status(&regex->program));

    wm__re_program *program = header_of(regex);
    *program = header;
    for (uint32_t byte = 0; byte < WM__COUNT(program->byte_classes); byte++)
        program->byte_classes[byte] = byte >= 0x80 || wm__re_is_break(byte)
                                          ? WM__RE_UNDECIDED
                                          : wm__re_class_of(program, byte);
    return WM_OK;
}

// Leaves them out if either is too large.
static wm_status add_dfas(wm__regex *regex, const wm__re_tree *tree, automata *made) {
    bool fits;
    WM__TRY(wm__re_make_dfa(header_of(regex), &made->forward, &made->forward_table, &fits));
    if (fits)
        WM__TRY(wm__re_make_nfa(tree, &made->backward, &fits));
    if (fits)
        WM__TRY(wm__re_make_dfa(header_of(regex), &made->backward, &made->backward_table, &fits));
    if (fits) {
        uint32_t forward = add_array(regex, &made->forward_table);
        uint32_t backward = add_array(regex, &made->backward_table);
        header_of(regex)->forward = forward;
        header_of(regex)->backward = backward;
    }
    return wm__buffer_status(&regex->program);
}

static wm_status add_automata(wm__regex *regex, const wm__re_tree *tree, automata *made) {
    bool fits;
    WM__TRY(wm__re_make_nfa(tree, &made->forward, &fits));
    if (!fits) {
        regex->needs_cpu = "it is too long, once its repeats are written out";
        return WM_OK;
    }
    WM__TRY(wm__re_make_alphabet(tree, &made->alphabet, &fits));
    if (!fits) {
        regex->needs_cpu = "it tells too many characters apart";
        return WM_OK;
    }
    WM__TRY(add_nfa(regex, &made->alphabet, &made->forward));
    return add_dfas(regex, tree, made);
}

static void free_automata(automata *made) {
    wm__buffer_free(&made->alphabet.ranges);
    wm__buffer_free(&made->alphabet.traits);
    wm__buffer_free(&made->alphabet.members);
    wm__buffer_free(&made->forward.instructions);
    wm__buffer_free(&made->backward.instructions);
    wm__buffer_free(&made->forward_table);
    wm__buffer_free(&made->backward_table);
}

static wm_status add_pcre2(wm__regex *regex, const wm__re_tree *tree, const char *name) {
    wm__buffer spelled = {0};
    wm__pcre_spell(tree, tree->root, &spelled);
    wm_status status = wm__pcre_compile(&spelled, &regex->fallback);
    wm__buffer_free(&spelled);
    header_of(regex)->call_pcre2 = wm__pcre_find;
    header_of(regex)->pcre2_code = regex->fallback;
    if (status != WM_EARGUMENT)
        return status;
    return wm__fail(status,
                    "the regular expression %s needs PCRE2, since %s, and PCRE2 refuses it: %s; "
                    "simplify that part",
                    name, regex->needs_cpu, wm_last_error());
}

static wm_status add_header(wm__regex *regex, const wm__re_tree *tree) {
    wm__re_program header = {.ngroups = tree->ngroups, .names = sizeof header};
    wm__append(&regex->program, &header, sizeof header);
    return wm__allocated(wm__append(&regex->program, tree->names.data, tree->names.size));
}

wm_status wm__compile_regex(const char *name, const char *pattern, wm__regex *regex) {
    wm__re_tree tree = {0};
    automata made = {.backward.backward = true};
    *regex = (wm__regex){0};
    wm_status status = wm__re_parse(name, pattern, &tree);
    regex->needs_cpu = tree.needs_cpu;
    if (status == WM_OK)
        status = add_header(regex, &tree);
    if (status == WM_OK && !regex->needs_cpu)
        status = add_automata(regex, &tree, &made);
    if (status == WM_OK && regex->needs_cpu)
        status = add_pcre2(regex, &tree, name);
    free_automata(&made);
    wm__re_tree_free(&tree);
    return status;
}

void wm__regex_free(wm__regex *regex) {
    wm__buffer_free(&regex->program);
    wm__pcre_free(regex->fallback);
    *regex = (wm__regex){0};
}
