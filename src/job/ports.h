/* Tells the engine what kind of job this is, and the types that enter and leave it. A type is
 * spelled in C, so that the engine can compare two, show them, and compile a job that has them. */
#ifndef WM_JOB_PORTS_H
#define WM_JOB_PORTS_H

#include "calls.h"

using wm__node_adder = void(void *list, wm__type_node node);

template <class T> static void wm__list_type(wm__node_adder *add, void *list);

template <class... Field> struct wm__field_list {
    static void list_type(wm__node_adder *add, void *list) {
        add(list, {WM__STRUCT_TYPE, sizeof...(Field)});
        (wm__list_type<Field>(add, list), ...);
    }
};

struct wm__list_fields {
    template <class... Field> auto operator()(Field &...) const {
        return wm__field_list<wm__plain<Field>...>{};
    }
};

template <class T> static void wm__list_type(wm__node_adder *add, void *list) {
    if constexpr (wm__array_size<T> != 0) {
        add(list, {WM__ARRAY_TYPE, wm__array_size<T>});
        wm__list_type<wm__plain<decltype(wm__any_value<T>()[0])>>(add, list);
    } else if constexpr (wm__is_struct<T>) {
        decltype(wm__with_fields(wm__any_value<T>(), wm__list_fields{}))::list_type(add, list);
    } else if constexpr (wm__is_integer<T> && !wm__one_of<T, bool, char>) {
        add(list, {wm__is_signed<T>() ? WM__SIGNED_TYPE : WM__UNSIGNED_TYPE, sizeof(T)});
    } else if constexpr (wm__one_of<T, float, double>) {
        add(list, {WM__FLOAT_TYPE, sizeof(T)});
    } else if constexpr (wm__one_of<T, wm_bytes, wm_none>) {
        add(list, {wm__same<T, wm_bytes> ? WM__BYTES_TYPE : WM__NO_TYPE, 0});
    } else {
        add(list, {wm__same<T, bool> ? WM__BOOL_TYPE : WM__CHAR_TYPE, 1});
    }
}

template <class Types, bool IsPairs> constexpr wm__port wm__describe_port(const char *name) {
    using Value = typename Types::value;
    if constexpr (IsPairs)
        return {name, wm__list_type<typename Types::key>, wm__list_type<Value>,
                wm__is_fixed<Value> ? wm__size_of<Value> : WM__VARYING_BYTES};
    else
        return {name, nullptr, nullptr, 0};
}

template <wm__role Role> constexpr uint32_t wm__describe_ports(wm__port *ports) {
    wm__each_declared<Role>([&](unsigned index, auto declared) {
        using Types = typename decltype(declared)::wm__types;
        ports[index] = wm__describe_port<Types, Types::declared>(declared.wm__name);
    });
    return wm__count_before<Role>();
}

template <class Key> static uint32_t wm__count_group_columns() {
    uint32_t columns = 0;
    Key key;
    wm__each_field_leaf(key, [&](unsigned field, auto &) { columns += wm__in_group(field); });
    return columns;
}

// C++ has no way to ask for a field's name, but a compiler spells it in the name of a template that
// is given the field's address.
template <class T> constexpr T wm__specimen = {};
template <class T> struct wm__address { const T *of; };

template <auto Address> static const char *wm__spell() {
    return __PRETTY_FUNCTION__;
}

template <unsigned Index, class First, class... Rest>
static constexpr auto wm__address_among(const First &first, const Rest &...rest) {
    if constexpr (Index == 0)
        return wm__address<First>{&first};
    else
        return wm__address_among<Index - 1>(rest...);
}

template <class T, unsigned Index = 0> static const char *wm__spell_field_of(uint32_t field) {
    if constexpr (wm__is_struct<T> && Index < wm__field_count<T>()) {
        constexpr auto address = wm__with_fields(
            wm__specimen<T>, [](const auto &...all) { return wm__address_among<Index>(all...); });
        return field == Index ? wm__spell<address>() : wm__spell_field_of<T, Index + 1>(field);
    }
    return nullptr;
}

template <class Types> static const char *wm__spell_field(bool of_value, uint32_t field) {
    return of_value ? wm__spell_field_of<typename Types::value>(field)
                    : wm__spell_field_of<typename Types::key>(field);
}

template <class Key = wm__key> constexpr wm__job_info wm__describe_job() {
    wm__job_info info = {wm__groups,
                         wm__folds,
                         wm__reduces,
                         wm__group_fields != 0,
                         WM__FIELDS.partition.set,
                         wm__value_bytes,
                         wm__maps && WM__FIELDS.generate.set,
                         wm__maps ? WM__FIELDS.record_bytes : 0,
                         wm__maps ? WM__FIELDS.lines_per_record : 0,
                         wm__maps && WM__FIELDS.table,
                         WM__FIELDS.named_outputs};
    info.needs_fields = WM__FIELDS.needs_fields;
    info.same_columns = WM__FIELDS.same_columns;
    info.keeps_format = WM__FIELDS.keeps_format;
    info.header_param = WM__FIELDS.header_param;
    info.separator_param = WM__FIELDS.separator_param;
    info.hands_on = wm__hands_on;
    info.sums = wm__folds && wm__builtin_combine == wm_sum;
    info.ninputs = wm__maps ? wm__describe_ports<WM__AN_INPUT>(info.inputs) : 0;
    if (wm__maps && wm__has_no_map)
        info.inputs[info.ninputs++] = wm__describe_port<wm__pairs<0>, wm__has_no_map>("pairs");
    if constexpr (wm__has_places)
        info.count_group_columns = wm__count_group_columns<Key>;
    info.nsides = wm__describe_ports<WM__A_SIDE>(info.sides);
    info.emitted = wm__describe_port<wm__pairs<0>, wm__groups>(nullptr);
    info.descending = wm__descending;
    info.output = wm__describe_port < wm__result, wm__keeps_pairs || wm__writes_columns > (nullptr);
    info.columns = WM__FIELDS.columns;
    if constexpr (wm__writes_columns && wm__same<Key, wm__key>)
        info.spell_field = wm__spell_field<wm__result>;
    wm__each_declared<WM__A_REGEX>([&](unsigned index, auto declared) {
        info.regexes[index] = {declared.wm__name, declared.wm__pattern};
    });
    return info;
}

#endif
