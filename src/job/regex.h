/* job_regex.h. One DFA finds where a match ends, and another reads back to its start. A Pike VM
 * finds groups, and whole matches where there is no DFA or it would take quadratic time. */
#ifndef WM_JOB_REGEX_H
#define WM_JOB_REGEX_H

#include "regex_program.h"
#include "task.h"

struct wm__re_symbol {
    uint32_t class_number, bytes;
};

WM__OUT_OF_LINE static wm__re_symbol wm__re_classify(const wm__re_program *program,
                                                     const char *text, uint32_t size) {
    wm__re_character found = wm__re_decode(text, size);
    if ((found.bytes == size && wm__re_is_break(found.value)) ||
        (size == 2 && text[0] == '\r' && text[1] == '\n'))
        found.value += WM__RE_AT_END;
    return {wm__re_class_of(program, found.value), found.bytes};
}

static inline wm__re_symbol wm__re_symbol_after(const wm__search *search, uint32_t at) {
    if (at == search->size)
        return {WM__RE_EDGE_CLASS, 1};
    uint32_t class_number = search->program->byte_classes[(uint8_t)search->text[at]];
    if (class_number != WM__RE_UNDECIDED)
        return {class_number, 1};
    return wm__re_classify(search->program, search->text + at, search->size - at);
}

static inline wm__re_symbol wm__re_symbol_before(const wm__search *search, uint32_t at) {
    if (at == 0)
        return {WM__RE_EDGE_CLASS, 1};
    uint32_t bytes = 1;
#pragma unroll 1
    while (bytes < 4 && bytes < at && (search->text[at - bytes] & 0xc0) == 0x80)
        bytes++;
    wm__re_symbol symbol = wm__re_symbol_after(search, at - bytes);
    return symbol.bytes == bytes ? symbol : wm__re_symbol_after(search, at - 1);
}

// The end of the next match, or with `Any` of the first that shows.
template <bool Any> static inline uint32_t wm__re_scan_forward(wm__search *search) {
    const uint32_t *table = WM__RE_ARRAY(uint32_t, search->program, forward);
    uint32_t at = search->from, end = WM__RE_NOWHERE;
    uint32_t state = table[wm__re_symbol_before(search, at).class_number];
#pragma unroll 1
    for (wm__re_symbol symbol;; at += symbol.bytes) {
        symbol = wm__re_symbol_after(search, at);
        state = table[state + symbol.class_number];
        if (state < WM__RE_DEAD)
            continue;
        if (state & WM__RE_MATCHED)
            end = at;
        if (Any || state & WM__RE_DEAD)
            break;
        state -= WM__RE_MATCHED;
    }
    search->overshoot += end < at ? at - end : 0;
    return end;
}

static inline uint32_t wm__re_scan_backward(const wm__search *search) {
    const uint32_t *table = WM__RE_ARRAY(uint32_t, search->program, backward);
    uint32_t at = search->end, start = at;
    uint32_t state = table[wm__re_symbol_after(search, at).class_number];
#pragma unroll 1
    for (wm__re_symbol symbol;; at -= symbol.bytes) {
        symbol = wm__re_symbol_before(search, at);
        state = table[(state & ~WM__RE_MATCHED) + symbol.class_number];
        if (state & WM__RE_MATCHED)
            start = at;
        if (state & WM__RE_DEAD || at == search->from)
            return start;
    }
}

// `a*b|a` reads all of "aaa..." for each match, unless the VM remembers what came to nothing.
static inline bool wm__re_overshoots(const wm__search *search) {
    return search->overshoot > 16 * (uint64_t)search->size;
}

// Finds the next match, or a group of the latest. False if the memory is too small.
//
// Threads that were better than a match are doomed: they failed further on. With `doomed` set, the
// next search takes them along, so that none of its own goes their way. Each time that a character
// is read beyond a match, one more instruction is then doomed there, which bounds those times.
static inline bool wm__re_simulate(wm__search *search, uint32_t group, uint32_t *memory,
                                   uint32_t words, wm__re_span *span) {
    const wm__re_program *program = search->program;
    const uint16_t *traits = WM__RE_ARRAY(uint16_t, program, traits);
    uint32_t seen_words = wm__re_seen_words(program->ninstructions);
    if (words <= seen_words)
        return false;
    uint32_t capacity = (words - seen_words) / (3 * sizeof(wm__re_thread) / sizeof *memory);
    wm__re_thread *moved = (wm__re_thread *)(memory + seen_words);
    wm__re_threads threads = {WM__RE_ARRAY(wm__re_instruction, program, instructions), memory,
                              moved + capacity, moved + 2 * capacity, capacity};
    threads.group = group;
    constexpr wm__re_span nowhere = {WM__RE_NOWHERE, WM__RE_NOWHERE};
    *span = nowhere;

    uint32_t from = group ? search->start : search->from, last = group ? search->end : search->size;
    uint32_t ndoomed = group ? 0 : search->ndoomed, nmoved = ndoomed;
#pragma unroll 1
    for (uint32_t i = 0; i < ndoomed; i++)
        moved[i] = {search->doomed[i], nowhere};
    uint32_t at = ndoomed ? search->end : from;
    wm__re_symbol behind = wm__re_symbol_before(search, at), ahead;
#pragma unroll 1
    for (;; at += ahead.bytes, behind = ahead) {
        ahead = wm__re_symbol_after(search, at);
        threads.truths = wm__re_truths(traits[behind.class_number], traits[ahead.class_number]);
        threads.position = at, threads.nready = 0, threads.matched = false;
#pragma unroll 1
        for (uint32_t i = 0; i < seen_words; i++)
            threads.seen[i] = 0;
        uint32_t ready_doomed = 0;
        wm__re_thread first = {group ? program->match_entry : program->search_entry, nowhere};
#pragma unroll 1
        for (uint32_t i = 0; i < nmoved + (at == from); i++) {
            wm__re_follow(&threads, i < nmoved ? moved[i] : first);
            ready_doomed = i < ndoomed ? threads.nready : ready_doomed;
        }
        if (threads.overflowed)
            return false;
        bool dooms = threads.matched && !group && search->doomed;
        if (threads.matched)
            *span = threads.match;
        if (dooms)
            search->ndoomed = threads.nready;
        nmoved = ndoomed = 0;
#pragma unroll 1
        for (uint32_t i = 0; i < threads.nready; i++) {
            wm__re_thread thread = threads.ready[i];
            wm__re_instruction take = threads.instructions[thread.at];
            if (dooms)
                search->doomed[i] = thread.at;
            if (wm__re_takes(program, take, ahead.class_number))
                moved[nmoved++] = {take.next, thread.group}, ndoomed += i < ready_doomed;
        }
        if (at == last || (at >= from && nmoved == ndoomed))
            break;
    }
    search->overshoot += !group && span->end < at ? at - span->end : 0;
    return true;
}

static inline wm__re_span wm__re_run_vm(const wm_task *task, wm__search *search, uint32_t group) {
    auto grow = [&](uint32_t words) {
        search->memory = (uint32_t *)wm__allocate(task, 4 * (uint64_t)words, WM__FOR_SCRATCH);
        search->memory_words = words;
    };
    if (!search->doomed && wm__re_overshoots(search)) {
        // Room for every thread, since a second try would find the doomed ones changed.
        uint32_t most = search->program->ninstructions + 1;
        search->doomed = (uint32_t *)wm__allocate(task, 4 * (uint64_t)most, WM__FOR_SCRATCH);
        grow(wm__re_seen_words(most) + most * 3 * sizeof(wm__re_thread) / 4);
    }
    // Enough for about 16 threads, and within the stack that a GPU sets aside anyway.
    uint32_t near[160];
#pragma unroll 1
    for (wm__re_span span;;) {
        uint32_t words = search->memory ? search->memory_words : sizeof near / 4;
        if (wm__re_simulate(search, group, search->memory ? search->memory : near, words, &span))
            return span;
        grow(4 * words);
    }
}

static inline wm_bytes wm__re_name(const wm__re_program *program) {
    return WM__RE_ARRAY(char, program, names);
}

struct wm__re_outcome {
    wm__search search;
    wm__re_span span;
};

// The next match, or a group of the latest, without a DFA.
WM__OUT_OF_LINE static wm__re_outcome wm__re_find_slowly(wm_task task, wm__search search,
                                                         uint32_t group) {
    const wm__re_program *program = search.program;
    wm__re_span span;
    if (wm__on_gpu || !program->call_pcre2)
        span = wm__re_run_vm(&task, &search, group);
    else if (const char *problem =
                 program->call_pcre2(program->pcre2_code, search.text, search.size,
                                     group ? search.start : search.from, group, &span))
        wm__fail_about(task, "the regular expression ", wm__re_name(program), problem);
    return {search, span};
}

static inline wm__re_span wm__re_find(wm_matches *matches, uint32_t group) {
    wm__re_outcome outcome = wm__re_find_slowly(*matches->wm__task, matches->wm__state, group);
    matches->wm__state = outcome.search;
    return outcome.span;
}

// PCRE2's own way with invalid bytes is that nothing matches them, so it gets a copy without any.
static inline void wm__re_mend_text(const wm_task *task, wm__search *search) {
    uint32_t ninvalid = 0;
    wm__re_character found;
    for (uint32_t at = 0; at < search->size; at += found.bytes) {
        found = wm__re_decode(search->text + at, search->size - at);
        ninvalid += !wm__re_is_valid(search->text + at, found);
    }
    if (!ninvalid)
        return;
    uint64_t most = search->size + 2 * (uint64_t)ninvalid;
    uint32_t *origins = (uint32_t *)wm__allocate(task, 4 * (most + 1), WM__FOR_SCRATCH), size = 0;
    char *copy = (char *)wm__allocate(task, most, WM__FOR_SCRATCH);
    for (uint32_t at = 0; at < search->size; at += found.bytes) {
        found = wm__re_decode(search->text + at, search->size - at);
        wm_bytes bytes = found.value == WM__RE_REPLACEMENT
                             ? wm_bytes("\xef\xbf\xbd")
                             : wm_bytes(search->text + at, found.bytes);
        for (size_t i = 0; i < bytes.size; i++)
            origins[size] = at, copy[size++] = bytes.data[i];
    }
    origins[size] = search->size;
    search->text = copy, search->size = size, search->origins = origins;
}

static inline wm_bytes wm__re_view(const wm__search *search, wm__re_span span) {
    if (span.end == WM__RE_NOWHERE)
        return {};
    if (!wm__on_gpu && search->origins)
        span = {search->origins[span.start], search->origins[span.end]};
    return {search->original + span.start, span.end - span.start};
}

static inline wm_matches wm_find_matches(wm_task *task, wm_regex regex, wm_bytes text) {
    if (text.size >= WM__RE_NOWHERE - 1)
        wm__fail_with(task, "a regular expression cannot search 4 GiB at once; slice the text");
    wm__search search = {};
    search.program =
        (const wm__re_program *)(task->args->settings + task->args->regexes[regex].start);
    search.text = search.original = text.data ? text.data : "";
    search.size = (uint32_t)text.size, search.end = WM__RE_NOWHERE;
    if (!wm__on_gpu && search.program->call_pcre2)
        wm__re_mend_text(task, &search);
    return {task, search};
}

static inline bool wm_has_match(wm_task *task, wm_regex regex, wm_bytes text) {
    wm_matches matches = wm_find_matches(task, regex, text);
    if (matches.wm__state.program->forward)
        return wm__re_scan_forward<true>(&matches.wm__state) != WM__RE_NOWHERE;
    return wm__re_find(&matches, 0).end != WM__RE_NOWHERE;
}

static inline bool wm_next_match(wm_matches *matches, wm_bytes *match) {
    wm__search *search = &matches->wm__state;
    if (search->from > search->size) {
        search->end = WM__RE_NOWHERE;
    } else if (search->program->forward && !wm__re_overshoots(search)) {
        if ((search->end = wm__re_scan_forward<false>(search)) != WM__RE_NOWHERE)
            search->start = wm__re_scan_backward(search);
    } else {
        wm__re_span span = wm__re_find(matches, 0);
        search->start = span.start, search->end = span.end;
    }
    uint32_t end = search->from = search->end;
    if (end == WM__RE_NOWHERE)
        return false;
    if (search->start == end)
        search->from +=
            end < search->size ? wm__re_decode(search->text + end, search->size - end).bytes : 1;
    if (match)
        *match = wm__re_view(search, {search->start, end});
    return true;
}

static inline wm_bytes wm_match_group(wm_matches *matches, int64_t number) {
    const wm__search *search = &matches->wm__state;
    if (number < 0 || number >= search->program->ngroups)
        wm__fail_about(*matches->wm__task, "the regular expression ", wm__re_name(search->program),
                       " has no group of that number; count its opening parentheses from 1");
    if (number == 0 || search->end == WM__RE_NOWHERE)
        return wm__re_view(search, {search->start, search->end});
    return wm__re_view(search, wm__re_find(matches, (uint32_t)number));
}

static inline wm_bytes wm_match_group(wm_matches *matches, wm_bytes name) {
    const wm__re_program *program = matches->wm__state.program;
    wm_bytes known = wm__re_name(program);
#pragma unroll 1
    for (uint32_t number = 1; name.size && number < program->ngroups; number++)
        if (known = known.data + known.size + 1; wm_equal(known, name))
            return wm_match_group(matches, number);
    wm__fail_about(*matches->wm__task, "the regular expression has no group named \"", name,
                   "\"; name one with (?<name>...)");
}

#endif
