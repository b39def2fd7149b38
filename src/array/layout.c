/* A distribution cuts an array into blocks, and deals those to a grid of ranks. Blocks are cut into
 * chunks that suit the budget. */
#include "array/layout.h"

#include "base/common.h"
#include "cluster/exchange.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { MOST_CHUNKS = 1 << 20, USUAL_HALO = 2, LEAST_WIDTH_FOR_HALO = 64, LINE_BYTES = 128 };

typedef enum { ROWS, COLUMNS, TILES, REPLICATED, ON_WORKER, UNSAID } kind;

typedef struct {
    kind kind;
    int64_t worker, halo, cyclic[WM__AXES];
    int cyclic_count;
} distribution;

// ---- The words ----

static bool take_word(const char **at, const char *word) {
    const bool has = strncasecmp(*at, word, strlen(word)) == 0;
    *at += has ? strlen(word) : 0;
    return has;
}

static bool take_number(const char **at, int64_t least, int64_t *number) {
    if (!isdigit((unsigned char)**at))
        return false;
    errno = 0;
    *number = strtoll(*at, (char **)at, 10);
    return !errno && *number >= least && *number < INT64_MAX / 4;
}

static bool take_setting(const char **at, distribution *found) {
    static const char *const kinds[] = {"rows", "columns", "tiles", "replicated", "worker="};
    for (kind each = ROWS; each < UNSAID; each++) {
        if (found->kind == UNSAID && take_word(at, kinds[each])) {
            found->kind = each;
            return each != ON_WORKER || take_number(at, 0, &found->worker);
        }
    }
    if (take_word(at, "halo="))
        return take_number(at, 0, &found->halo);
    if (found->cyclic_count || !take_word(at, "cyclic="))
        return false;
    do
        if (found->cyclic_count == WM__AXES ||
            !take_number(at, 1, &found->cyclic[found->cyclic_count++]))
            return false;
    while (take_word(at, "x"));
    return true;
}

static wm_status parse(const char *text, int dimensions, unsigned ranks, distribution *found) {
    *found = (distribution){UNSAID, .halo = -1};
    for (const char *at = text, *word; *(word = at += strspn(at, " ,"));)
        if (!take_setting(&at, found) || (*at && !strchr(" ,", *at)))
            return wm__fail(WM_EARGUMENT,
                            "cannot make sense of \"%.*s\" in a distribution; give one of rows, "
                            "columns, tiles, replicated and worker=RANK, and perhaps cyclic=SIZE "
                            "and halo=WIDTH",
                            (int)wm__min(strcspn(word, " ,"), 100), word);
    if (found->kind == UNSAID)
        found->kind = found->cyclic_count > 1 ? TILES : ROWS;
    if (found->cyclic_count > 1 && (found->kind != TILES || found->cyclic_count != dimensions))
        return wm__fail(WM_EARGUMENT,
                        "in \"%.100s\", give cyclic one size, or for tiles one for each of the "
                        "array's %d dimensions",
                        text, dimensions);
    return found->worker < ranks
               ? WM_OK
               : wm__fail(WM_EARGUMENT, "there is no worker %" PRId64 "; there are %u, from 0",
                          found->worker, ranks);
}

// ---- The cuts ----

typedef struct {
    int64_t ranks[WM__AXES], block[WM__AXES], chunk[WM__AXES], halo[WM__AXES];
} cuts;

static int longest_axis(const int64_t sizes[WM__AXES], const int64_t shares[WM__AXES], int first) {
    int longest = first;
    for (int axis = first; axis < WM__AXES; axis++)
        longest = sizes[axis] / shares[axis] > sizes[longest] / shares[longest] ? axis : longest;
    return longest;
}

static void choose_blocks(const wm_array *array, const distribution *how, int64_t ranks,
                          cuts *made) {
    const int first = wm__first_axis(array), dealt = how->kind == COLUMNS ? WM__AXES - 1 : first;
    if (how->kind < TILES)
        made->ranks[dealt] = ranks;
    // The largest factors go first, each to the axis that is then longest.
    while (how->kind == TILES && ranks > 1) {
        int64_t factor = ranks;
        for (int64_t smaller = 2; smaller < factor;)
            factor % smaller ? smaller++ : (factor /= smaller);
        made->ranks[longest_axis(array->whole.to, made->ranks, first)] *= factor;
        ranks /= factor;
    }
    for (int axis = 0; axis < WM__AXES; axis++) {
        const int64_t size = wm__greater(array->whole.to[axis], 1);
        const bool is_cyclic =
            how->cyclic_count && (how->kind == TILES ? axis >= first : axis == dealt);
        made->block[axis] =
            is_cyclic ? wm__lesser(how->cyclic[how->cyclic_count > 1 ? axis - first : 0], size)
                      : (size + made->ranks[axis] - 1) / made->ranks[axis];
    }
}

// Powers of two, so that the edges of arrays with rows of different sizes coincide.
static void choose_chunks(const wm_array *array, kind way, uint64_t most_bytes, cuts *made) {
    int64_t *chunk = memcpy(made->chunk, made->block, sizeof made->chunk);
    while ((uint64_t)(chunk[0] * chunk[1] * chunk[2]) * array->element_bytes > most_bytes) {
        int axis = way == TILES     ? longest_axis(chunk, (int64_t[]){1, 1, 1}, 0)
                   : way == COLUMNS ? 2
                                    : 0;
        while (chunk[axis] == 1)
            axis += way == COLUMNS ? -1 : 1;
        chunk[axis] = (int64_t)1 << (63 - __builtin_clzll((uint64_t)chunk[axis] - 1));
    }
}

// In a long row, the core stays aligned.
static void choose_halos(const wm_array *array, int64_t halo, cuts *made) {
    const int64_t line = LINE_BYTES / array->element_bytes;
    for (int axis = 0; axis < WM__AXES; axis++)
        made->halo[axis] = halo >= 0                                   ? halo
                           : made->chunk[axis] >= LEAST_WIDTH_FOR_HALO ? USUAL_HALO
                                                                       : 0;
    if (made->chunk[2] >= LEAST_WIDTH_FOR_HALO * line)
        made->halo[2] = (made->halo[2] + line - 1) / line * line;
}

static int64_t count_chunks(int64_t size, int64_t block, int64_t chunk) {
    return size / block * ((block + chunk - 1) / chunk) + (size % block + chunk - 1) / chunk;
}

static wm_status make_edges(wm_array *array, const cuts *made) {
    double total = 1;
    for (int axis = 0; axis < WM__AXES; axis++)
        total *= (double)wm__greater(
            count_chunks(array->whole.to[axis], made->block[axis], made->chunk[axis]), 1);
    if (total > MOST_CHUNKS)
        return wm__fail(WM_EARGUMENT,
                        "the array would have %.0f chunks, and the limit is %d; raise its cyclic "
                        "size, or the memory's budget",
                        total, MOST_CHUNKS);
    for (int axis = 0; axis < WM__AXES; axis++) {
        const int64_t size = array->whole.to[axis], block = made->block[axis];
        const int64_t count = count_chunks(size, block, made->chunk[axis]);
        int64_t *edges = array->edges[axis] = calloc((size_t)count + 1, sizeof *edges);
        if (!edges)
            return wm__fail_memory();
        for (int64_t i = 0; i < count; i++)
            edges[i + 1] = wm__lesser(wm__lesser(edges[i] + made->chunk[axis], size),
                                      (edges[i] / block + 1) * block);
        array->counts[axis] = count;
    }
    return WM_OK;
}

static void describe_chunk(const wm_array *array, const cuts *made, int64_t index,
                           wm__chunk *chunk) {
    int64_t ranks_before = 1;
    chunk->element_bytes = array->element_bytes;
    for (int axis = WM__AXES; axis--; index /= array->counts[axis]) {
        const int64_t *edge = array->edges[axis] + index % array->counts[axis];
        chunk->core.from[axis] = edge[0];
        chunk->core.to[axis] = edge[1];
        chunk->with_halo.from[axis] = wm__greater(edge[0] - made->halo[axis], 0);
        chunk->with_halo.to[axis] = wm__lesser(edge[1] + made->halo[axis], array->whole.to[axis]);
        chunk->owner += (uint32_t)(edge[0] / made->block[axis] % made->ranks[axis] * ranks_before);
        ranks_before *= made->ranks[axis];
    }
}

wm_status wm__lay_out(wm_array *array, const char *text, wm__layout_limits limits) {
    distribution how;
    cuts made = {.ranks = {1, 1, 1}};
    WM__TRY(parse(text ? text : "", array->shape.dimensions, limits.ranks, &how));
    choose_blocks(array, &how, limits.ranks, &made);
    choose_chunks(array, how.kind, wm__max(limits.most_chunk_bytes, array->element_bytes), &made);
    choose_halos(array, how.halo, &made);
    WM__TRY(make_edges(array, &made));
    const int64_t count = array->counts[0] * array->counts[1] * array->counts[2];
    if (!(array->chunks = calloc((size_t)count + 1, sizeof *array->chunks)))
        return wm__fail_memory();
    for (int64_t i = 0; i < count; i++) {
        wm__chunk *chunk = &array->chunks[i];
        chunk->owner =
            how.kind == REPLICATED && limits.ranks > 1 ? WM__EVERY_RANK : (uint32_t)how.worker;
        describe_chunk(array, &made, i, chunk);
        if (wm__chunk_bytes(chunk) > 8 * limits.most_chunk_bytes)
            return wm__fail(WM_EARGUMENT,
                            "with a halo of %" PRId64 ", a chunk would take over a quarter of the "
                            "memory's budget; narrow the halo, or leave it out",
                            how.halo);
    }
    return WM_OK;
}

// ---- Finding chunks ----

int64_t wm__chunk_along(const wm_array *array, int axis, int64_t index) {
    return (int64_t)wm__find_place((const uint64_t *)array->edges[axis],
                                   (uint64_t)array->counts[axis], (uint64_t)wm__greater(index, 0));
}

wm__chunk *wm__next_chunk(const wm_array *array, const wm__box *box, wm__chunk *last) {
    int64_t index = last ? last - array->chunks : 0, stride = 1;
    if (!wm__volume(box))
        return NULL;
    for (int axis = WM__AXES; axis--; stride *= array->counts[axis]) {
        if (last && last->core.to[axis] < box->to[axis])
            return array->chunks + index + stride;
        index +=
            (wm__chunk_along(array, axis, box->from[axis]) - index / stride % array->counts[axis]) *
            stride;
    }
    return last ? NULL : array->chunks + index;
}

const wm__element_type wm__element_types[WM_FLOAT64 + 1] = {
    [WM_INT8] = {"int8", {1, .is_signed = true}},
    [WM_INT16] = {"int16", {2, .is_signed = true}},
    [WM_INT32] = {"int32", {4, .is_signed = true}},
    [WM_INT64] = {"int64", {8, .is_signed = true}},
    [WM_UINT8] = {"uint8", {.bytes = 1}},
    [WM_UINT16] = {"uint16", {.bytes = 2}},
    [WM_UINT32] = {"uint32", {.bytes = 4}},
    [WM_UINT64] = {"uint64", {.bytes = 8}},
    [WM_FLOAT32] = {"float32", {4, true, .is_signed = true}},
    [WM_FLOAT64] = {"float64", {8, true, .is_signed = true}},
};
