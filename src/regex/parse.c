/* Builds a pattern's tree: its groups, choices, repeats and assertions. */
#include "regex/parser.h"

#include "base/common.h"
#include "job/regex_program.h"
#include "regex/pcre.h"
#include "regex/sets.h"
#include "regex/unicode.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 65535 };
static const char flag_letters[] = "imsuxU";

// ---- Nodes ----

static wm__re_node *make_node(parser *p, wm__re_kind kind, uint32_t value) {
    wm__re_node *node = malloc(sizeof *node);
    if (!node || !wm__append(&p->tree->nodes, &node, sizeof node)) {
        free(node);
        wm__re_check_memory(p, false);
        node = &p->spare;
    }
    *node = (wm__re_node){kind, value, .manner = "",
                          .may_be_empty = kind != WM__RE_SET && kind != WM__RE_CHOICE};
    return node;
}

static void add_child(wm__re_node *parent, wm__re_node *child) {
    child->previous = parent->last;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    if (parent->kind == WM__RE_CHOICE)
        parent->may_be_empty |= child->may_be_empty;
    else
        parent->may_be_empty &= child->may_be_empty;
}

// Takes the set over.
static wm__re_node *make_set(parser *p, wm__buffer *set) {
    uint32_t index = 0;
    wm__re_check_memory(p, !set->failed);
    WM__EACH (wm__buffer, known, p->tree->sets) {
        if (known->size == set->size &&
            memcmp(wm__buffer_text(known), wm__buffer_text(set), set->size) == 0)
            break;
        index++;
    }
    if (index < WM__LENGTH(p->tree->sets, wm__buffer) ||
        !wm__append(&p->tree->sets, set, sizeof *set))
        wm__buffer_free(set);
    wm__re_check_memory(p, !p->tree->sets.failed);
    return make_node(p, WM__RE_SET, index);
}

static wm__re_node *make_range(parser *p, uint32_t first, uint32_t last) {
    wm__buffer set = {0};
    wm__re_add(&set, first, last);
    return make_set(p, &set);
}

static wm__re_node *make_assertion(parser *p, uint32_t which) {
    p->tree->assertions |= 1u << which;
    return make_node(p, WM__RE_ASSERTION, which);
}

// ---- Looking ahead and behind ----

// False if the automata have no more room for the set.
static bool find_look(wm__re_tree *tree, uint32_t set, uint32_t *look) {
    for (*look = 0; *look < tree->nlooks; ++*look)
        if (tree->looks[*look] == set)
            return true;
    if (tree->nlooks == WM__RE_MOST_LOOKS)
        return false;
    tree->looks[tree->nlooks++] = set;
    return true;
}

// An alternative that is one character, or one place, can be told from the two characters around.
static bool find_assertion(parser *p, const wm__re_node *alternative, bool is_behind,
                           uint32_t *assertion) {
    const wm__re_node *only = alternative->first == alternative->last ? alternative->first : NULL;
    if (only && only->kind == WM__RE_ASSERTION) {
        *assertion = only->value;
        return true;
    }
    if (!only || only->kind != WM__RE_SET || !find_look(p->tree, only->value, assertion))
        return false;
    *assertion += is_behind ? WM__RE_BEHIND : WM__RE_AHEAD;
    return true;
}

// Any of its alternatives must hold, or if it is negative, none.
static wm__re_node *look_around(parser *p, wm__re_node *group) {
    const bool is_behind = strchr(group->manner, '<'), is_negative = strchr(group->manner, '!');
    wm__re_node *joined = make_node(p, is_negative ? WM__RE_SEQUENCE : WM__RE_CHOICE, 0);
    joined->manner = "?:";
    for (const wm__re_node *each = group->first; each && p->status == WM_OK; each = each->next) {
        uint32_t assertion;
        if (!find_assertion(p, each, is_behind, &assertion)) {
            p->tree->needs_cpu = "it looks ahead or behind for more than one of a few characters";
            return group;
        }
        add_child(joined,
                  make_node(p, WM__RE_ASSERTION, assertion ^ (is_negative ? WM__RE_NOT : 0)));
    }
    return joined;
}

static wm__re_node *look_for_word(parser *p, const char *manner) {
    wm__re_node *group = make_node(p, WM__RE_CHOICE, 0), *only = make_node(p, WM__RE_SEQUENCE, 0);
    wm__buffer word = {0};
    wm__re_unicode_set(&p->all_characters, "w", &word);
    add_child(only, make_set(p, &word));
    add_child(group, only);
    group->manner = manner;
    return look_around(p, group);
}

// Under (?U), \b is (?:(?<=\w)(?!\w)|(?<!\w)(?=\w)), and \B has the other two ways.
static wm__re_node *make_unicode_boundary(parser *p, bool is_wanted) {
    wm__re_node *choice = make_node(p, WM__RE_CHOICE, 0);
    choice->manner = "?:";
    for (int follows_word = 0; follows_word < 2; follows_word++) {
        wm__re_node *both = make_node(p, WM__RE_SEQUENCE, 0);
        add_child(both, look_for_word(p, follows_word ? "?<=" : "?<!"));
        add_child(both, look_for_word(p, follows_word == is_wanted ? "?!" : "?="));
        add_child(choice, both);
    }
    return choice;
}

// ---- Groups and repeats ----

static wm__re_node *parse_choice(parser *p, uint32_t group, const char *manner);

// 0 if there is none.
static uint32_t find_group(const parser *p, const char *name) {
    const char *known = p->tree->names.data;
    for (uint32_t group = 1; p->status == WM_OK && group < p->tree->ngroups; group++)
        if (strcmp(known += strlen(known) + 1, name) == 0)
            return group;
    return 0;
}

static uint32_t add_group(parser *p, const char *name) {
    wm__re_check_memory(p, wm__append(&p->tree->names, name, strlen(name) + 1));
    return p->tree->ngroups++;
}

static const char *take_special_group(parser *p) {
    static const char *const manners[] = {"?=", "?!", "?<=", "?<!", "?>"};
    const token *start = p->at;
    for (size_t i = 0; i < WM__COUNT(manners); i++, p->at = start) {
        const char *rest = manners[i];
        while (*rest && wm__re_take_exact(p, *rest))
            rest++;
        if (!*rest)
            return manners[i];
    }
    return NULL;
}

static void parse_flags(parser *p) {
    for (bool on = true; wm__re_is_one_of(wm__re_peek_exact(p), flag_letters) ||
                         (on && wm__re_peek_exact(p) == '-');) {
        const char *letter = strchr(flag_letters, (int)wm__re_next_exact(p));
        unsigned flag = letter ? 1u << (letter - flag_letters) : 0;
        flag |= flag == UNICODE ? UNICODE_CASE : 0;
        on &= letter != NULL;
        if (flag & UNICODE && on && !wm__pcre_has_binary_properties())
            wm__re_refuse(p, p->at - 1,
                          "the flag U needs PCRE2 10.40; upgrade it, or write \\p{L} and \\p{Nd}");
        p->flags = on ? p->flags | flag : p->flags & ~flag;
    }
    if (!wm__re_is_one_of(wm__re_peek_exact(p), ":)"))
        wm__re_refuse(
            p, p->at,
            "this kind of group or flag is not supported; use (?:...), (?<name>...), or the "
            "flags i, m, s, u, x and U");
}

// Python's (?P<name> too.
static bool take_name_opening(parser *p) {
    p->at += wm__re_peek_exact(p) == 'P' && p->at[1].value == '<';
    return wm__re_take_exact(p, '<');
}

// The opening parenthesis has been taken. NULL if it only sets flags.
static wm__re_node *parse_group(parser *p) {
    const token *start = p->at - 1;
    unsigned outer_flags = p->flags;
    uint32_t group = 0;
    const char *manner = take_special_group(p);
    if (!manner && !wm__re_take_exact(p, '?')) {
        group = add_group(p, "");
        manner = "";
    } else if (!manner && take_name_opening(p)) {
        char name[MOST_NAME_BYTES + 1];
        if (!wm__re_take_name(p, "_", '>', name))
            wm__re_refuse(p, start,
                          "the group's name is not valid; use up to 64 letters and digits");
        if (find_group(p, name))
            wm__re_refuse(p, start, "an earlier group has this name; rename one");
        group = add_group(p, name);
        manner = "";
    } else if (!manner) {
        parse_flags(p);
        if (wm__re_next_exact(p) == ')')
            return NULL;
        manner = "?:";
    }
    wm__re_descend(p, start);
    wm__re_node *node = parse_choice(p, group, manner);
    if (!wm__re_take(p, ')'))
        wm__re_refuse(p, start,
                      "the group is not closed; add ), or write \\( to match a parenthesis");
    p->depth--;
    p->flags = outer_flags;
    if (strcmp(manner, "?>") == 0)
        p->tree->needs_cpu = "it has an atomic group";
    return strpbrk(manner, "=!") ? look_around(p, node) : node;
}

static wm__re_node *parse_reference(parser *p) {
    const token *start = p->at++;
    uint32_t group = 0;
    char name[MOST_NAME_BYTES + 1];
    if (!wm__re_take_exact(p, 'k'))
        wm__re_take_number(p, 10, 1, 5, wm__max(9, p->tree->ngroups - 1), &group);
    else if (!wm__re_take_exact(p, '<') || !wm__re_take_name(p, "_", '>', name) ||
             !(group = find_group(p, name)))
        wm__re_refuse(p, start, "\\k<name> needs an earlier group; name one with (?<name>...)");
    if (group > p->highest_reference) {
        p->highest_reference = group;
        p->highest_reference_at = start;
    }
    p->tree->needs_cpu = "it refers back to a group";
    wm__re_node *node = make_node(p, WM__RE_REFERENCE, group);
    node->manner = p->flags & ANY_CASE ? "i" : "";
    return node;
}

// \R is (?:\r\n|\v).
static wm__re_node *make_line_break(parser *p) {
    wm__re_node *choice = make_node(p, WM__RE_CHOICE, 0), *pair = make_node(p, WM__RE_SEQUENCE, 0);
    wm__buffer vertical = {0};
    wm__re_shorthand('v', &vertical);
    add_child(pair, make_range(p, '\r', '\r'));
    add_child(pair, make_range(p, '\n', '\n'));
    add_child(choice, pair);
    add_child(choice, make_set(p, &vertical));
    choice->manner = "?:";
    return choice;
}

// An escape that is not a set of characters, or NULL.
static wm__re_node *take_special_escape(parser *p) {
    static const char letters[] = "AzZbB";
    static const uint32_t assertions[] = {WM__RE_TEXT_START, WM__RE_TEXT_END, WM__RE_LAST_LINE_END,
                                          WM__RE_BOUNDARY, WM__RE_NO_BOUNDARY};
    uint32_t letter = wm__re_peek(p) == '\\' ? p->at[1].value : END;
    if (wm__re_is_one_of(letter, "123456789k"))
        return parse_reference(p);
    if (!wm__re_is_one_of(letter, letters) && !wm__re_is_one_of(letter, "RX"))
        return NULL;
    p->at += 2;
    if (letter == 'R')
        return make_line_break(p);
    if (p->flags & UNICODE && wm__re_is_one_of(letter, "bB"))
        return make_unicode_boundary(p, letter == 'b');
    if (letter != 'X')
        return make_assertion(p, assertions[strchr(letters, (int)letter) - letters]);
    p->tree->needs_cpu = "it has \\X";
    return make_node(p, WM__RE_GRAPHEME, 0);
}

static wm__re_node *parse_atom(parser *p) {
    wm__re_node *special = take_special_escape(p);
    if (special)
        return special;
    if (wm__re_take(p, '('))
        return parse_group(p);
    if (wm__re_take(p, '^'))
        return make_assertion(p, p->flags & MULTILINE ? WM__RE_LINE_START : WM__RE_TEXT_START);
    if (wm__re_take(p, '$'))
        return make_assertion(p, p->flags & MULTILINE ? WM__RE_LINE_END : WM__RE_LAST_LINE_END);
    wm__buffer set = {0};
    if (wm__re_is_one_of(wm__re_peek(p), "*+?{")) {
        wm__re_refuse(p, p->at,
                      "there is nothing to repeat; put a backslash before the sign to match it");
    } else if (wm__re_take(p, '[')) {
        wm__re_parse_class(p, &set);
    } else if (wm__re_take(p, '.')) {
        if (!(p->flags & DOT_ALL)) {
            wm__re_add(&set, '\n', '\n');
            wm__re_add(&set, '\r', '\r');
            wm__re_add(&set, 0x85, 0x85);
            wm__re_add(&set, 0x2028, 0x2029);
        }
        wm__re_negate(&set);
    } else {
        wm__re_parse_member(p, false, &set);
    }
    return make_set(p, &set);
}

static bool take_count(parser *p, uint32_t *count) {
    return wm__re_peek(p) != END && wm__re_take_number(p, 10, 1, 10, MOST_REPEATS, count);
}

static wm__re_node *parse_repeat(parser *p, wm__re_node *atom) {
    if (!wm__re_is_one_of(wm__re_peek(p), "*+?{"))
        return atom;
    const token *start = p->at++;
    wm__re_node *node = make_node(p, WM__RE_REPEAT, 0);
    add_child(node, atom);
    node->least = start->value == '+';
    node->most = start->value == '?' ? 1 : WM__RE_UNBOUNDED;
    if (start->value == '{') {
        bool valid = take_count(p, &node->least);
        if (!wm__re_take(p, ','))
            node->most = node->least;
        else if (wm__re_peek(p) != '}')
            valid &= take_count(p, &node->most);
        if (!valid || !wm__re_take(p, '}') || node->most < node->least)
            wm__re_refuse(
                p, start,
                "the count is not valid; write {2}, {2,} or {2,5}, up to 65535, or \\{ to match "
                "a brace");
    }
    node->may_be_empty |= node->least == 0;
    if (wm__re_take(p, '?')) {
        node->manner = "?";
    } else if (wm__re_take(p, '+')) {
        node->manner = "+";
        p->tree->needs_cpu = "it has a possessive repeat";
    }
    return node;
}

static wm__re_node *parse_choice(parser *p, uint32_t group, const char *manner) {
    wm__re_node *choice = make_node(p, WM__RE_CHOICE, group);
    choice->manner = manner;
    do {
        wm__re_node *sequence = make_node(p, WM__RE_SEQUENCE, 0);
        while (wm__re_peek(p) != END && !wm__re_is_one_of(wm__re_peek(p), "|)")) {
            wm__re_node *atom = parse_atom(p);
            if (atom)
                add_child(sequence, parse_repeat(p, atom));
        }
        add_child(choice, sequence);
    } while (wm__re_take(p, '|'));
    return choice;
}

wm_status wm__re_parse(const char *name, const char *pattern, wm__re_tree *tree) {
    parser p = {.name = name, .pattern = pattern, .tree = tree};
    wm__buffer tokens = {0};
    wm__re_make_tokens(&p, &tokens);
    if (p.status == WM_OK) {
        p.at = (const token *)tokens.data;
        add_group(&p, name);
        make_range(&p, 0, WM__RE_LAST_CHARACTER);
        tree->root = parse_choice(&p, 0, "?:");
        if (wm__re_peek(&p) != END)
            wm__re_refuse(&p, p.at, "no group is open; write \\) to match a parenthesis");
        if (p.highest_reference_at && p.highest_reference >= tree->ngroups)
            wm__re_refuse(&p, p.highest_reference_at,
                          "there is no group of this number; count opening parentheses from 1");
    }
    wm__buffer_free(&tokens);
    wm__buffer_free(&p.all_characters);
    return p.status;
}

void wm__re_tree_free(wm__re_tree *tree) {
    WM__EACH (wm__re_node *, node, tree->nodes)
        free(*node);
    WM__EACH (wm__buffer, set, tree->sets)
        wm__buffer_free(set);
    wm__buffer_free(&tree->nodes);
    wm__buffer_free(&tree->sets);
    wm__buffer_free(&tree->names);
}
