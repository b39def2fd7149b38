#include "engine/data/column_names.h"

#include "engine/core/parameters.h"
#include "format/json_values.h"
#include "format/leaves.h"

#include <ctype.h>

const char *wm__given_columns(const wm__exec *exec) {
    const char *names =
        exec->settings.columns.size ? exec->settings.columns.data : exec->info.columns;
    return names && *names ? names : NULL;
}

char wm__named_separator(const wm__exec *exec, char otherwise) {
    const char *name = exec->info.separator_param;
    const char *given = name ? wm__find_parameter(&exec->settings, name) : NULL;
    return (char)(!given ? otherwise : strcmp(given, "\\t") == 0 ? '\t' : *given);
}

static bool is_taken(const wm__field *columns, const char *name) {
    WM__FOR (column, columns->children)
        if (strcasecmp(column->name, name) == 0)
            return true;
    return false;
}

wm_status wm__add_named_columns(const char *names, wm__field *columns) {
    char *copy = strdup(names), *rest = copy;
    wm_status status = wm__allocated(copy);
    for (const char *name; status == WM_OK && (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        status = *name && !is_taken(columns, name) && wm__is_utf8(name, strlen(name))
                     ? wm__add_child(columns, name, "u")
                     : wm__fail(WM_EARGUMENT,
                                "the columns \"%.200s\" need names that differ, in UTF-8, with a "
                                "comma between two",
                                names);
    }
    free(copy);
    return status;
}

// It is the last word that the compiler has spelled.
static void add_field_name(const char *spelled, wm__buffer *name) {
    const char *end = strchr(spelled, '\0'), *start;
    while (end > spelled && strchr(")]}", end[-1]))
        end--;
    for (start = end; start > spelled && (isalnum((uint8_t)start[-1]) || start[-1] == '_' ||
                                          (uint8_t)start[-1] >= 0x80);)
        start--;
    wm__append(name, start, (size_t)(end - start));
}

// A field with several leaves numbers them.
static wm_status add_leaves(const wm__buffer *leaves, bool of_value, const wm__job_info *job,
                            wm__field *columns) {
    const wm__leaf *first = (const wm__leaf *)leaves->data,
                   *end = first + WM__LENGTH(*leaves, wm__leaf), *group = first;
    const char *stem = of_value ? "value" : "key";
    wm__buffer name = {0}, prefixed = {0};
    wm_status status = WM_OK;
    for (const wm__leaf *leaf = first; status == WM_OK && leaf != end; leaf++) {
        const char *spelled = job ? job->spell_field(of_value, leaf->field) : NULL;
        group = spelled && leaf->field != group->field ? leaf : group;
        wm__resize(&name, 0);
        if (spelled)
            add_field_name(spelled, &name);
        else
            wm__appendf(&name, "%s", stem);
        if (leaf != group || (leaf + 1 != end && (!spelled || leaf[1].field == leaf->field)))
            wm__appendf(&name, "_%td", leaf - group + 1);
        while (!name.failed && is_taken(columns, name.data)) {
            wm__resize(&prefixed, 0);
            wm__appendf(&prefixed, "%s_%s", stem, name.data);
            wm__resize(&name, 0);
            wm__appendf(&name, "%s", wm__buffer_text(&prefixed));
        }
        if ((status = wm__allocated(!name.failed && !prefixed.failed)) == WM_OK)
            status = wm__add_child(columns, name.data, wm__format_of_leaf(leaf));
    }
    wm__buffer_free(&name);
    wm__buffer_free(&prefixed);
    return status;
}

static wm_status rename_columns(const char *names, wm__field *columns) {
    wm__field named = {0};
    wm_status status = wm__add_named_columns(names, &named);
    if (status == WM_OK && WM__SIZE(named.children) != WM__SIZE(columns->children))
        status = wm__fail(WM_EARGUMENT,
                          "the job's pairs have %zu numbers and texts, but the columns \"%.200s\" "
                          "are %zu; name one for each",
                          WM__SIZE(columns->children), names, WM__SIZE(named.children));
    for (size_t i = 0; status == WM_OK && i < WM__SIZE(named.children); i++)
        status = wm__set_format(named.children.items + i, columns->children.items[i].format);
    const wm__buffer unnamed = columns->children.buffer;
    columns->children.buffer = named.children.buffer;
    named.children.buffer = unnamed;
    wm__field_free(&named);
    return status;
}

wm_status wm__add_pair_columns(const wm__pair_type *type, const char *names,
                               const wm__job_info *job, wm__field *columns) {
    for (int of_value = 0; of_value < 2; of_value++) {
        wm__leaves half = {0};
        wm_status status =
            wm__list_leaves(of_value ? &type->value : &type->key, WM__MOST_LEAVES, &half);
        if (status == WM_OK)
            status = add_leaves(&half.leaves, of_value, job, columns);
        wm__buffer_free(&half.leaves);
        WM__TRY(status);
    }
    return names ? rename_columns(names, columns) : WM_OK;
}
