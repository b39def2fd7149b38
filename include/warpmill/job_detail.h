/* What job.h's macros expand to, and the reflection that walks a plain struct. Not an interface. */
#ifndef WARPMILL_JOB_DETAIL_H
#define WARPMILL_JOB_DETAIL_H

// C spellings that mean the same in C++.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#define restrict __restrict__
#define register
#define _Bool bool
#define _Noreturn
#define _Static_assert static_assert
#define _Alignof alignof

template <class One, class Other> constexpr bool wm__same = false;
template <class One> constexpr bool wm__same<One, One> = true;
template <class Type, class... Any> constexpr bool wm__one_of = (wm__same<Type, Any> || ...);

template <class Type> struct wm__plain_type { using type = Type; };
template <class Type> struct wm__plain_type<const Type> { using type = Type; };
template <class Type> struct wm__plain_type<Type &> : wm__plain_type<Type> {};
template <class Type> using wm__plain = typename wm__plain_type<Type>::type;

template <class Type> constexpr size_t wm__array_size = 0;
template <class Type, size_t Length> constexpr size_t wm__array_size<Type[Length]> = Length;
template <class Type> constexpr bool wm__is_string = false;
template <size_t Length> constexpr bool wm__is_string<char[Length]> = true;

template <class Type> constexpr bool wm__is_float = wm__one_of<Type, float, double>;
template <class Type>
constexpr bool
    wm__is_integer = __is_enum(Type) ||
                     wm__one_of<Type, bool, char, signed char, unsigned char, short, unsigned short,
                                int, unsigned, long, unsigned long, long long, unsigned long long>;
template <class Type>
constexpr bool wm__is_struct = __is_class(Type) && !wm__one_of<Type, wm_bytes, wm_none>;

// Each `{}` initialises one whole field, array or not, so the longest valid list counts the fields.
// clang-format off
#define WM__4 {}, {}, {}, {}
#define WM__IF_HOLDS(count, ...) if constexpr (requires { Type{__VA_ARGS__}; }) return count; else
template <class Type> constexpr unsigned wm__field_count() {
    if constexpr (!wm__is_struct<Type>) return 1; else
    WM__IF_HOLDS(17, WM__4, WM__4, WM__4, WM__4, {})
    WM__IF_HOLDS(16, WM__4, WM__4, WM__4, WM__4)
    WM__IF_HOLDS(15, WM__4, WM__4, WM__4, {}, {}, {})
    WM__IF_HOLDS(14, WM__4, WM__4, WM__4, {}, {})
    WM__IF_HOLDS(13, WM__4, WM__4, WM__4, {})
    WM__IF_HOLDS(12, WM__4, WM__4, WM__4)
    WM__IF_HOLDS(11, WM__4, WM__4, {}, {}, {})
    WM__IF_HOLDS(10, WM__4, WM__4, {}, {})
    WM__IF_HOLDS(9, WM__4, WM__4, {})
    WM__IF_HOLDS(8, WM__4, WM__4)
    WM__IF_HOLDS(7, WM__4, {}, {}, {})
    WM__IF_HOLDS(6, WM__4, {}, {})
    WM__IF_HOLDS(5, WM__4, {})
    WM__IF_HOLDS(4, WM__4)
    WM__IF_HOLDS(3, {}, {}, {})
    WM__IF_HOLDS(2, {}, {})
    return 1;
}

// Calls `visit` once with every field. A type that is not a struct is its own one field.
#define WM__IF_HAS(count, ...) \
    if constexpr (fields == count) { auto &[__VA_ARGS__] = whole; return visit(__VA_ARGS__); } else
template <class Type, class Visit> static constexpr auto wm__with_fields(Type &whole, Visit visit) {
    constexpr unsigned fields = wm__is_struct<wm__plain<Type>> ? wm__field_count<wm__plain<Type>>() : 0;
    WM__IF_HAS(1, a)
    WM__IF_HAS(2, a, b)
    WM__IF_HAS(3, a, b, c)
    WM__IF_HAS(4, a, b, c, d)
    WM__IF_HAS(5, a, b, c, d, e)
    WM__IF_HAS(6, a, b, c, d, e, f)
    WM__IF_HAS(7, a, b, c, d, e, f, g)
    WM__IF_HAS(8, a, b, c, d, e, f, g, h)
    WM__IF_HAS(9, a, b, c, d, e, f, g, h, i)
    WM__IF_HAS(10, a, b, c, d, e, f, g, h, i, j)
    WM__IF_HAS(11, a, b, c, d, e, f, g, h, i, j, k)
    WM__IF_HAS(12, a, b, c, d, e, f, g, h, i, j, k, l)
    WM__IF_HAS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    WM__IF_HAS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    WM__IF_HAS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    WM__IF_HAS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    return visit(whole);
}
// clang-format on

// What a type holds, at any depth.
enum : unsigned {
    WM__HAS_WIDE_INTEGER = 1,
    WM__HAS_OTHER_NUMBER = 2,
    WM__HAS_BYTES = 4,
    WM__HAS_REFUSED = 8,
    WM__HAS_DOUBLE = 16,
    WM__HAS_STRING = 32,
};
template <class Type> constexpr unsigned wm__contents();
template <unsigned Flags> struct wm__flags { static constexpr unsigned value = Flags; };
struct wm__field_contents {
    template <class... Field> auto operator()(Field &...) const {
        return wm__flags<(wm__contents<wm__plain<Field>>() | ...)>{};
    }
};
template <class Type> Type &wm__any_value();
template <class Type> constexpr unsigned wm__contents() {
    if constexpr (wm__same<Type, wm_none>)
        return 0;
    else if constexpr (wm__same<Type, wm_bytes>)
        return WM__HAS_BYTES;
    else if constexpr (wm__is_integer<Type> && !__is_enum(Type) && sizeof(Type) >= 4)
        return WM__HAS_WIDE_INTEGER;
    else if constexpr (wm__same<Type, double>)
        return WM__HAS_DOUBLE;
    else if constexpr (wm__is_string<Type>)
        return WM__HAS_STRING;
    else if constexpr (wm__is_integer<Type> || wm__is_float<Type>)
        return WM__HAS_OTHER_NUMBER;
    else if constexpr (wm__array_size<Type> > 0)
        return wm__contents<wm__plain<decltype(wm__any_value<Type>()[0])>>();
    else if constexpr (wm__is_struct<Type> && wm__field_count<Type>() <= 16 && alignof(Type) <= 8)
        return decltype(wm__with_fields(wm__any_value<Type>(), wm__field_contents{}))::value;
    else
        return WM__HAS_REFUSED;
}

template <class Key, class Value> struct wm__pair_types {
    static_assert(!((wm__contents<Key>() | wm__contents<Value>()) & WM__HAS_REFUSED),
                  "a key or value cannot hold a pointer, a union, a long double or a struct of "
                  "over 16 fields; use wm_bytes for text, and nest larger structs");
    static_assert(!wm__array_size<Key> && !wm__array_size<Value>,
                  "a key or value cannot be a bare array; put it in a struct");
    using key = Key;
    using value = Value;
    static constexpr bool declared = true;
};

// The macros specialise these.
template <int> struct wm__pairs : wm__pair_types<wm_none, wm_none> {
    static constexpr bool declared = false;
};
template <int> struct wm__output : wm__pair_types<wm_none, wm_none> {
    static constexpr bool declared = false;
};

#define WM__PAIRS(Key, Value)                                                                      \
    template <> struct wm__pairs<0> : wm__pair_types<Key, Value> {};                               \
    static void wm_emit(wm_task *, Key const &, Value const &);                                    \
    static bool wm_next_value(wm_values *, Value *);                                               \
    static bool wm_next_pair(wm_values *, Key *, Value *)

#define WM__OUTPUT(Key, Value)                                                                     \
    template <> struct wm__output<0> : wm__pair_types<Key, Value> {};                              \
    static void wm_write(wm_task *, Key const &, Value const &)

// WM_INPUT and WM_SIDE specialise this, each with a number of its own.
enum wm__role { WM__NO_ROLE, WM__AN_INPUT, WM__A_SIDE, WM__A_REGEX };
enum { WM__MOST_NUMBERS = 32, WM__MOST_OF_A_ROLE = 8 };
template <int> struct wm__numbered { static constexpr wm__role wm__is = WM__NO_ROLE; };

template <wm__role Role, int End = WM__MOST_NUMBERS> constexpr unsigned wm__count_before() {
    static_assert(End <= WM__MOST_NUMBERS,
                  "a job has up to 8 each of WM_INPUT, WM_SIDE and WM_REGEX");
    if constexpr (End == 0)
        return 0;
    else
        return wm__count_before<Role, End - 1>() + (wm__numbered<End - 1>::wm__is == Role);
}

template <class Function> struct wm__map_types : wm__pairs<1> {
    static_assert(wm__same<Function, void(wm_task *, wm_bytes)>,
                  "WM_INPUT takes void f(wm_task *, wm_bytes) or void f(wm_task *, Key, Value)");
};
template <class Key, class Value>
struct wm__map_types<void(wm_task *, Key, Value)> : wm__pair_types<Key, Value> {};

// The map of an input that is given none. The number only makes it wait for WM_PAIRS.
template <int Zero>
static void wm__pass_on(wm_task *, typename wm__pairs<Zero>::key, typename wm__pairs<Zero>::value);
#define WM__FIRST(first, ...) first
#define WM__MAP_OF(...) WM__FIRST(__VA_OPT__(__VA_ARGS__, ) wm__pass_on<0>, )

#define WM__INPUT(name, map, number)                                                               \
    template <> struct wm__numbered<number> {                                                      \
        static constexpr wm__role wm__is = WM__AN_INPUT;                                           \
        static constexpr const char *wm__name = #name;                                             \
        static constexpr auto wm__map = map;                                                       \
        using wm__types = wm__map_types<decltype(map)>;                                            \
    }

template <int Number, class Key, class Value> struct wm__side : wm__pair_types<Key, Value> {
    static constexpr unsigned index = wm__count_before<WM__A_SIDE, Number>();
};

#define WM__SIDE(name, Key, Value, number)                                                         \
    template <> struct wm__numbered<number> {                                                      \
        static constexpr wm__role wm__is = WM__A_SIDE;                                             \
        static constexpr const char *wm__name = #name;                                             \
        using wm__types = wm__pair_types<Key, Value>;                                              \
    };                                                                                             \
    constexpr wm__side<number, Key, Value> name = {}

template <class Side>
static bool wm_lookup(wm_task *, Side, const typename Side::key &, typename Side::value *);
template <class Side> static int64_t wm_side_find(wm_task *, Side, const typename Side::key &);
template <class Side>
static bool wm_side_at(wm_task *, Side, uint64_t, typename Side::key *, typename Side::value *);
template <class Side> static uint64_t wm_side_count(wm_task *, Side);

enum wm__builtin { wm__own_combine, wm_sum, wm_min, wm_max };

// `set` spares comparing a function's address, which sanitizers make a run-time matter.
template <class Function> struct wm__hook {
    Function *call;
    bool set;
    constexpr void operator=(Function *function) { call = function, set = true; }
};

template <class Function> struct wm__combine_hook : wm__hook<Function> {
    wm__builtin builtin;
    using wm__hook<Function>::operator=;
    constexpr void operator=(wm__builtin which) { builtin = which, this->set = true; }
};

struct wm__map_hook : wm__hook<void(wm_task *, wm_bytes)> {
    using wm__hook::operator=;
    template <class Key, class Value> constexpr void operator=(void (*)(wm_task *, Key, Value)) {
        static_assert(!sizeof(Key), "a map that reads pairs goes in WM_INPUT(name, map); above "
                                    "WM_JOB, and not in .map");
    }
};

template <class Pairs> struct wm__job_fields {
    using key = typename Pairs::key;
    using value = typename Pairs::value;
    wm__map_hook map;
    wm__hook<void(wm_task *, uint64_t)> generate;
    wm__combine_hook<void(value *, const value *)> combine;
    wm__hook<void(wm_task *, key, wm_values *)> reduce;
    wm__hook<uint32_t(key, uint32_t)> partition;
    bool sorted, raw_output, binary_output, table, multiline, named_outputs, needs_fields;
    bool keeps_format, same_columns;
    const char *header_param, *separator_param, *columns;
    unsigned group_fields, descending, record_bytes, lines_per_record;

    constexpr bool groups() const { return combine.set || reduce.set || sorted; }
};

template <class Declaration> constexpr bool wm__check_job() {
    constexpr auto job = Declaration::fields();
    using Pairs = typename Declaration::pairs;
    constexpr unsigned fields = wm__field_count<typename Pairs::key>();
    constexpr int end = WM__MOST_NUMBERS + 0 * fields; // So that counting waits for the job.
    constexpr unsigned inputs = wm__count_before<WM__AN_INPUT, end>();
    constexpr int maps = job.map.set + job.generate.set + (inputs > 0);
    static_assert(maps <= 1, "a job has only one of .map, .generate and WM_INPUT");
    static_assert(maps || (Pairs::declared && !job.record_bytes),
                  "the job needs a .map function, or WM_PAIRS for the pairs that it reads");
    static_assert(inputs <= WM__MOST_OF_A_ROLE &&
                      wm__count_before<WM__A_SIDE, end>() <= WM__MOST_OF_A_ROLE &&
                      wm__count_before<WM__A_REGEX, end>() <= WM__MOST_OF_A_ROLE,
                  "a job has up to 8 each of WM_INPUT, WM_SIDE and WM_REGEX");
    static_assert(job.record_bytes <= 1 << 20 && !(job.generate.set && job.record_bytes),
                  ".record_bytes goes with .map, and takes up to 1 MiB");
    static_assert(job.generate.set + job.table + !!job.record_bytes + !!job.lines_per_record <= 1,
                  "a job has only one of .generate, .table, .record_bytes and .lines_per_record");
    static_assert(!job.keeps_format || (job.table && !Pairs::declared),
                  ".keeps_format is for a job with .table that prints rows, and has no pairs");
    static_assert(Pairs::declared || !job.groups(),
                  "declare what map emits with WM_PAIRS(key type, value type) above");
    static_assert(job.groups() || !(job.partition.set || job.group_fields || job.descending),
                  "a job with only .map does not sort or partition; add .sorted = true");
    static_assert(job.group_fields <= fields, ".group_fields is more than the key's fields");
    static_assert(job.descending >> fields == 0, ".descending names a field that the key lacks");
    static_assert(!job.combine.set || !(wm__contents<typename Pairs::value>() & WM__HAS_BYTES),
                  ".combine needs a value of fixed size; use a char array, or .reduce");
    static_assert(job.combine.builtin != wm_sum ||
                      !(wm__contents<typename Pairs::value>() & WM__HAS_STRING),
                  "wm_sum cannot add a char array, which is text; move it into the key, or write "
                  "your own combine");
    static_assert(!job.combine.set || sizeof(typename Pairs::value) <= 16384,
                  ".combine takes values of up to 16 KiB; move part of the value into the key");
    return true;
}

// Assignments, unlike C++'s designated initialisers, may come in any order.
#define WM__SET_1(field, ...) wm__fields field;
#define WM__SET_2(field, ...) wm__fields field __VA_OPT__(; WM__SET_1(__VA_ARGS__, ));
#define WM__SET_3(field, ...) wm__fields field __VA_OPT__(; WM__SET_2(__VA_ARGS__));
#define WM__SET_4(field, ...) wm__fields field __VA_OPT__(; WM__SET_3(__VA_ARGS__));
#define WM__SET_5(field, ...) wm__fields field __VA_OPT__(; WM__SET_4(__VA_ARGS__));
#define WM__SET_6(field, ...) wm__fields field __VA_OPT__(; WM__SET_5(__VA_ARGS__));
#define WM__SET_7(field, ...) wm__fields field __VA_OPT__(; WM__SET_6(__VA_ARGS__));
#define WM__SET_8(field, ...) wm__fields field __VA_OPT__(; WM__SET_7(__VA_ARGS__));
#define WM__SET_9(field, ...) wm__fields field __VA_OPT__(; WM__SET_8(__VA_ARGS__));
#define WM__SET_10(field, ...) wm__fields field __VA_OPT__(; WM__SET_9(__VA_ARGS__));

#define WM__JOB(...)                                                                               \
    struct wm__declaration {                                                                       \
        using pairs = wm__pairs<0>;                                                                \
        static constexpr wm__job_fields<pairs> fields() {                                          \
            wm__job_fields<pairs> wm__fields = {};                                                 \
            __VA_OPT__(WM__SET_10(__VA_ARGS__))                                                    \
            return wm__fields;                                                                     \
        }                                                                                          \
    };                                                                                             \
    static_assert(wm__check_job<wm__declaration>())

static void *wm__scratch(wm_task *task, size_t element_bytes, size_t count);

#endif
