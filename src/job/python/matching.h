/* The module re. Its meaning is that of a backtracking search, so this is one, over the programs of
 * patterns.py. The engine's own automata have Java's meaning. */
#ifndef WM_JOB_PYTHON_MATCHING_H
#define WM_JOB_PYTHON_MATCHING_H

#include "operators.h"

namespace wm__py {

// An instruction is one of these and three operands. patterns.py describes them.
// clang-format off
enum : uint32_t {
    RE_RUN, RE_LAZY_RUN, RE_FORK, RE_JUMP, RE_SAVE, RE_AT, RE_SAME, RE_MARK, RE_CUT, RE_BACK,
    RE_FAIL, RE_MATCH,
};
enum : uint32_t { AT_START, AT_LINE_START, AT_END, AT_LAST_LINE_END, AT_LINE_END, AT_EDGE, AT_NO_EDGE };
enum : uint32_t { RE_SEARCH, RE_ANCHORED, RE_WHOLE };
// clang-format on
constexpr uint32_t nowhere = UINT32_MAX, most_slots = 96;

// Its instructions follow it. Sets are at so many bytes from the start of the constants.
struct pattern {
    uint32_t text_tag, groups, slots, first_set, is_anchored, names;
};

// Slots 0 and 1 bound the match, and each group has two more. The next has the latest group.
struct match {
    value text;
    const pattern *program;
    uint32_t slots[2];
};

// What backtracking undoes, or goes on from. Entries have three words.
struct trail {
    static constexpr uint32_t restores = 1u << 31, shortens = 1u << 30, lengthens = 1u << 29;
    uint32_t size;

    void push(context *c, uint32_t what, uint32_t at, uint32_t limit);
};

WM__OUT_OF_LINE static void grow_trail(context *c) {
    const uint32_t *old = c->trail, words = 2 * c->trail_words + 48;
    c->trail = (uint32_t *)allocate(c, 4 * (uint64_t)words);
#pragma unroll 1
    for (uint32_t i = 0; i < c->trail_words; i++)
        c->trail[i] = old[i];
    c->trail_words = words;
}

inline void trail::push(context *c, uint32_t what, uint32_t at, uint32_t limit) {
    if (size == c->trail_words)
        grow_trail(c);
    uint32_t *entry = c->trail + size;
    entry[0] = what;
    entry[1] = at;
    entry[2] = limit;
    size += 3;
}

WM__IN_LINE static const uint32_t *set_at(const context *c, uint32_t offset) {
    return (const uint32_t *)(c->constants + offset);
}

WM__OUT_OF_LINE static bool is_at(const context *c, value text, uint32_t at, const uint32_t *step) {
    const char *data = bytes_of(text).data;
    if (step[1] <= AT_LINE_START)
        return !at || (step[1] == AT_LINE_START && data[at - 1] == '\n');
    if (step[1] <= AT_LINE_END)
        return at == text.size() || (step[1] != AT_END && data[at] == '\n' &&
                                     (step[1] == AT_LINE_END || at + 1 == text.size()));
    const uint32_t *word = set_at(c, step[2]);
    const bool before = at && is_in(word, character_at(text, step_back(text, at)).code);
    const bool after = at < text.size() && is_in(word, character_at(text, at).code);
    return text.size() ? (before != after) == (step[1] == AT_EDGE) : step[3];
}

// Drops the choices since a mark, and keeps what restores groups.
static inline uint32_t cut_trail(context *c, uint32_t from, uint32_t size) {
    uint32_t kept = from;
#pragma unroll 1
    for (; from < size; from += 3) {
        if (!(c->trail[from] & trail::restores))
            continue;
        c->trail[kept] = c->trail[from];
        c->trail[kept + 1] = c->trail[from + 1];
        kept += 3;
    }
    return kept;
}

struct matcher {
    context *c;
    value text;
    const uint32_t *code;
    uint32_t *slots;
    trail undo;
    uint32_t next, at; // The instruction, and the offset.

    WM__IN_LINE bool take(const uint32_t *set) {
        if (at == text.size())
            return false;
        const character found = character_at(text, at);
        return is_in(set, found.code) && (at += found.bytes, true);
    }

    WM__IN_LINE bool run(const uint32_t *step) {
        const uint32_t *set = set_at(c, step[1]), most = *step == RE_RUN ? step[3] : step[2];
        uint32_t count = 0, shortest = at;
#pragma unroll 1
        while (count < most && take(set))
            shortest = ++count == step[2] ? at : shortest;
        if (count < step[2])
            return false;
        if (*step == RE_LAZY_RUN && step[3] > count)
            undo.push(c, next | trail::lengthens, at, step[3] - count);
        else if (at > shortest)
            undo.push(c, next | trail::shortens, at, shortest);
        return true;
    }

    WM__IN_LINE void save(uint32_t slot, uint32_t saved) {
        undo.push(c, slot | trail::restores, slots[slot], 0);
        slots[slot] = saved;
    }

    WM__IN_LINE bool take_same(uint32_t group) {
        const uint32_t from = slots[2 * group], size = slots[2 * group + 1] - from;
        return slots[2 * group + 1] != nowhere && size <= text.size() - at &&
               are_same_bytes(part_of(text, from, from + size), part_of(text, at, at + size)) &&
               (at += size, true);
    }

    // Makes an instruction other than RE_MATCH. False if it fails.
    WM__IN_LINE bool make(const uint32_t *step) {
        switch (*step) {
        case RE_RUN:
        case RE_LAZY_RUN:
            return run(step);
        case RE_FORK:
            undo.push(c, step[2], at, 0);
            [[fallthrough]];
        case RE_JUMP:
            next = step[1];
            return true;
        case RE_SAVE:
            save(step[1], at);
            if (step[2])
                save(step[2], step[1] / 2);
            return true;
        case RE_AT:
            return is_at(c, text, at, step);
        case RE_SAME:
            return take_same(step[1]);
        case RE_MARK:
            slots[step[1]] = undo.size;
            slots[step[1] + 1] = at;
            return true;
        case RE_CUT:
            undo.size = cut_trail(c, slots[step[1]], undo.size);
            at = step[2] ? slots[step[1] + 1] : at;
            return true;
        case RE_BACK:
#pragma unroll 1
            for (uint32_t i = 0; i < step[1]; i++, at = step_back(text, at))
                if (!at)
                    return false;
            return true;
        default:
            return false;
        }
    }

    // False if no choice is left.
    WM__IN_LINE bool backtrack() {
#pragma unroll 1
        while (undo.size) {
            uint32_t *entry = c->trail + (undo.size -= 3);
            next = *entry % trail::lengthens;
            at = entry[1];
            if (*entry & trail::restores) {
                slots[next] = at;
            } else if (*entry & trail::shortens) {
                entry[1] = at = step_back(text, at);
                undo.size += at > entry[2] ? 3 : 0;
                return true;
            } else if (!(*entry & trail::lengthens)) {
                return true;
            } else if (take(set_at(c, code[4 * (size_t)next - 3]))) {
                entry[1] = at;
                undo.size += --entry[2] ? 3 : 0;
                return true;
            }
        }
        return false;
    }
};

// `from` is twice an offset, and one more if a match there must not be empty. c->resume gets the
// same for the next match.
WM__OUT_OF_LINE static bool search(context *c, const pattern *program, value text, uint32_t from,
                                   uint32_t mode, uint32_t *slots) {
    matcher state = {c, text, (const uint32_t *)(program + 1), slots};
    const uint32_t *first = program->first_set ? set_at(c, program->first_set) : nullptr;
    const bool may_move = mode == RE_SEARCH && !program->is_anchored;
    uint64_t patience = 1000 * (uint64_t)text.size() + 10000;
    for (uint32_t i = 0; i < program->slots; i++)
        slots[i] = nowhere;
#pragma unroll 1
    for (uint32_t start = from / 2;; start += character_at(text, start).bytes) {
#pragma unroll 1
        for (character found; may_move && first && start < text.size() &&
                              !is_in(first, (found = character_at(text, start)).code);)
            start += found.bytes;
        state.next = 0;
        state.at = start;
#pragma unroll 1
        for (;;) {
            const uint32_t *step = state.code + 4 * (size_t)state.next++;
            if (*step == RE_MATCH && 2 * state.at + 1 != from &&
                (mode != RE_WHOLE || state.at == text.size())) {
                slots[0] = start;
                slots[1] = state.at;
                c->resume = 2 * state.at + (start == state.at);
                return true;
            }
            if (state.make(step))
                continue;
            require(c, --patience);
            if (!state.backtrack())
                break;
        }
        if (!may_move || start == text.size())
            return false;
    }
}

static inline const pattern *pattern_for(context *c, value program, value text) {
    require(c, program.tag() == PATTERN && ((const pattern *)program.bits)->text_tag == text.tag());
    return (const pattern *)program.bits;
}

static inline value py_resume(context *c) {
    return py_integer(c->resume);
}

WM__OUT_OF_LINE static value py_search(context *c, value given, value text, value from,
                                       value mode) {
    const pattern *program = pattern_for(c, given, text);
    uint32_t slots[most_slots];
    if (!search(c, program, text, (uint32_t)from.bits, (uint32_t)mode.bits, slots))
        return py_none();
    const uint32_t count = 2 * program->groups + 3;
    match *found = (match *)allocate(c, sizeof(match) + 4 * (uint64_t)count);
    *found = {text, program};
    uint32_t *kept = found->slots;
#pragma unroll 1
    for (uint32_t i = 0; i < count; i++)
        kept[i] = slots[i];
    return {(uint64_t)found, 0, MATCH};
}

// An index in the text, as `from` for a search.
static inline value py_search_start(context *c, value text, value index) {
    require(c,
            is_text(text) && (uint64_t)whole_of(c, index) <= (index.bits ? length_of(c, text) : 0));
    return py_integer(index.bits ? 2 * (int64_t)offset_of(c, text, (uint32_t)index.bits) : 0);
}

static inline value group_in(value text, const uint32_t *slots, uint32_t group, value otherwise) {
    const uint32_t *edges = slots + 2 * (size_t)group;
    return edges[1] == nowhere ? otherwise : part_of(text, edges[0], edges[1]);
}

WM__OUT_OF_LINE static value groups_in(context *c, value text, const uint32_t *slots,
                                       uint32_t groups, value otherwise) {
    const value all = make(c, TUPLE, groups);
#pragma unroll 1
    for (uint32_t group = 1; group <= groups; group++)
        push(c, all, group_in(text, slots, group, otherwise));
    return all;
}

// The next item of findall, or None.
WM__OUT_OF_LINE static value py_find_next(context *c, value given, value text, value from) {
    const pattern *program = pattern_for(c, given, text);
    uint32_t slots[most_slots];
    if (!search(c, program, text, (uint32_t)from.bits, RE_SEARCH, slots))
        return py_none();
    return program->groups > 1 ? groups_in(c, text, slots, program->groups, part_of(text, 0, 0))
                               : group_in(text, slots, program->groups, part_of(text, 0, 0));
}

// The first match of a pattern that is one RE_RUN of at least a character, or None.
WM__IN_LINE static value py_first_run(context *c, value given, value text) {
    const uint32_t *step = (const uint32_t *)(pattern_for(c, given, text) + 1);
    const uint32_t *set = set_at(c, step[1]), least = step[2], most = step[3];
    if (const value run = short_run(set, text, false);
        run.size() && run.size() >= least && run.size() <= most)
        return run;
    uint32_t start = 0, end = 0, count = 0;
#pragma unroll 1
    while (end < text.size() && count < most) {
        const character found = character_at(text, end);
        const bool belongs = is_in(set, found.code);
        if (!belongs && count >= least)
            break;
        end += found.bytes;
        start = belongs ? start : end;
        count = belongs ? count + 1 : 0;
    }
    return count < least ? py_none()
                         : value{text.bits + start, end - start, text.tag(), count == end - start};
}

// ---- A match ----

// NULL after an AttributeError.
static inline const match *match_of(context *c, value x) {
    require(c, x.tag() == MATCH || x.tag() == NONE);
    return x.tag() == MATCH ? (const match *)x.bits : (raise(c, ATTRIBUTE_ERROR), nullptr);
}

static inline value names_of(const context *c, const match *found) {
    return {(uint64_t)(c->constants + found->program->names), 0, DICT};
}

static inline uint32_t group_number(context *c, const match *found, value which) {
    const uint64_t number =
        whole_of(c, which.tag() == STR ? py_get(c, names_of(c, found), which, py_none()) : which);
    require(c, number <= found->program->groups);
    return (uint32_t)number;
}

WM__OUT_OF_LINE static value py_group(context *c, value x, value which) {
    const match *found = match_of(c, x);
    return found ? group_in(found->text, found->slots, group_number(c, found, which), py_none())
                 : py_none();
}

static inline value py_groups(context *c, value x, value otherwise) {
    const match *found = match_of(c, x);
    return found ? groups_in(c, found->text, found->slots, found->program->groups, otherwise)
                 : py_none();
}

static inline value py_group_names(context *c, value x) {
    const match *found = match_of(c, x);
    return found ? names_of(c, found) : py_none();
}

static inline value py_last_group(context *c, value x) {
    require(c, x.tag() == MATCH);
    const uint32_t *slots = match_of(c, x)->slots;
    const uint32_t group = slots[2 * match_of(c, x)->program->groups + 2];
    return group == nowhere ? py_none() : py_integer(group);
}

WM__OUT_OF_LINE static value py_group_edge(context *c, value x, value which, value is_end) {
    const match *found = match_of(c, x);
    if (!found)
        return py_none();
    const uint32_t *edges = found->slots + 2 * (size_t)group_number(c, found, which);
    return py_integer(edges[1] == nowhere ? -1
                                          : (int64_t)index_of(c, found->text, edges[is_end.bits]));
}

// The text from the end of one match, or its start, up to another match, or its end.
static inline value py_between(context *, value text, value earlier, value later) {
    return part_of(text, earlier.tag() == MATCH ? ((const match *)earlier.bits)->slots[1] : 0,
                   later.tag() == MATCH ? ((const match *)later.bits)->slots[0] : text.size());
}

} // namespace wm__py

#endif
