/* Finds the fields of a row of JSON, through the index of its members. */
#ifndef WM_JOB_TABLE_JSON_ROWS_H
#define WM_JOB_TABLE_JSON_ROWS_H

#include "rows.h"

static inline wm__json_string wm__key_of(const wm__row *row, wm__json_member member) {
    return {{row->text.data + member.key_at, (size_t)member.key_size}, (bool)member.key_is_escaped};
}

static inline wm_bytes wm__name_of(wm_task *task, const wm__row *row, wm__json_member member) {
    const wm__json_string key = wm__key_of(row, member);
    return key.escaped ? wm__unescape_json(*task, key.written) : key.written;
}

static inline wm__json_value wm__value_of(const wm__row *row, wm__json_member member) {
    return {{row->text.data + member.value_at, (size_t)member.value_size},
            (bool)member.value_is_escaped};
}

// The name's slot holds one more than its member's index, or 0.
WM__OUT_OF_LINE static uint32_t *wm__slot_of_member(const wm__row *row, wm_bytes name) {
    const uint32_t mask = ~0u >> (wm__leading_zeros(row->json.count) - 33);
#pragma unroll 1
    for (uint32_t at = (uint32_t)wm_hash(name, 0);; at++) {
        uint32_t *slot = &row->json_slots[at & mask];
        if (!*slot || wm__is_json_key(wm__key_of(row, row->json.members[*slot - 1]), name))
            return slot;
    }
}

WM__OUT_OF_LINE static void wm__hash_members(wm_task task, wm__row *row) {
    row->json_slots = (uint32_t *)wm__scratch(&task, sizeof(uint32_t),
                                              2ul << (64 - wm__leading_zeros(row->json.count)));
#pragma unroll 1
    for (uint32_t i = 0; i < row->json.count; i++)
        *wm__slot_of_member(row, wm__name_of(&task, row, row->json.members[i])) = i + 1;
}

// The last member of that name. A hash table pays only for a wide row that is searched often.
WM__OUT_OF_LINE static wm__json_value wm__find_member(wm_task task, wm__row *row, wm_bytes name) {
    constexpr uint32_t most_searched = 32, lookups_before_hashing = 8;
    uint32_t found = row->json.count;
    if (found > most_searched && ++row->json_lookups > lookups_before_hashing) {
        if (!row->json_slots)
            wm__hash_members(task, row);
        found = *wm__slot_of_member(row, name);
    } else {
#pragma unroll 1
        while (found && !wm__is_json_key(wm__key_of(row, row->json.members[found - 1]), name))
            found--;
    }
    return found ? wm__value_of(row, row->json.members[found - 1]) : wm__json_value{};
}

// For a path that is more than a key. Only the member that it starts with is read again.
WM__OUT_OF_LINE static wm__json_value wm__follow_path(wm_task task, wm__row *row, wm_bytes path) {
    const wm__json_step first = wm__json_step_of(task, path, 1);
    if (!first.key.data || wm__json_step_of(task, path, INT32_MAX).count < 0)
        return {wm__find_json(task, row->text, path), true};
    wm_bytes value = wm__find_member(task, row, first.key).written;
    if (value.data)
        value = wm__find_json(task, value, path, WM__REJECT_DAMAGE, nullptr, 1);
    return value.data ? wm__json_value{value, true} : wm__find_member(task, row, path);
}

static inline wm_json_kind wm__json_in_row(wm_task *task, wm__row *row, wm_bytes path,
                                           wm_bytes *text) {
    bool is_key = path.size;
    for (size_t i = 0; i < path.size; i++)
        is_key &= path.data[i] != '.' && path.data[i] != '[' && path.data[i] != ']';
    wm__index_json(task, row, WM__REJECT_DAMAGE);
    return wm__json_text(
        task, is_key ? wm__find_member(*task, row, path) : wm__follow_path(*task, row, path), text);
}

// The row, if `json` is all of one that is JSON.
static inline wm__row *wm__json_row(wm_task *task, wm_bytes json) {
    wm__row *row = wm__own_row(task);
    return wm__is_text_of(row, json) && !row->head->dialect.separator ? row : nullptr;
}

struct wm__json_found {
    wm_json_kind kind;
    wm_bytes text;
};

template <class = void>
WM__OUT_OF_LINE static wm__json_found wm__json_at(wm_task task, wm_bytes json, wm_bytes path,
                                                  bool wants_text) {
    wm__json_found found = {};
    wm_bytes *text = wants_text ? &found.text : nullptr;
    wm__row *row = wm__json_row(&task, json);
    found.kind = row ? wm__json_in_row(&task, row, path, text)
                     : wm__json_text(&task, {wm__find_json(task, json, path), true}, text);
    return found;
}

static inline wm_json_kind wm_json(wm_task *task, wm_bytes json, wm_bytes path, wm_bytes *text) {
    const wm__json_found found = wm__json_at(*task, json, path, text);
    if (text)
        *text = found.text;
    return found.kind;
}

#endif
