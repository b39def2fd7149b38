/* Keeps C's silent conversions from changing a key or value on its way into a pair. Not an
 * interface. */
#ifndef WARPMILL_JOB_NARROWING_H
#define WARPMILL_JOB_NARROWING_H

template <class From, class To>
constexpr bool wm__drops_fraction =
    wm__one_of<From, float, double, long double> &&wm__is_integer<To>;

// A plain char is a byte of text, not a number.
template <class From, class To> constexpr bool wm__may_not_fit() {
    if constexpr (wm__is_integer<From> && wm__one_of<To, signed char, short, int>)
        return sizeof(From) > sizeof(To);
    return false;
}

template <class From, class To>
constexpr bool wm__narrows = wm__drops_fraction<From, To> || wm__may_not_fit<From, To>();

template <class To, class From> static inline bool wm__fits(const From &given) {
#define WM__REFUSE_FRACTION(Type, is_that_type)                                                    \
    static_assert(!(wm__drops_fraction<From, To> && (is_that_type)),                               \
                  "this is a floating value where an integer is declared, so it would lose its "   \
                  "fraction; declare it as double, or if that is meant, write (" #Type ")value")
    WM__REFUSE_FRACTION(int64_t, sizeof(To) == 8 && !(wm__same<To, uint64_t>));
    WM__REFUSE_FRACTION(uint64_t, (wm__same<To, uint64_t>));
    WM__REFUSE_FRACTION(int32_t, sizeof(To) < 8 && !(wm__same<To, uint32_t>));
    WM__REFUSE_FRACTION(uint32_t, (wm__same<To, uint32_t>));
#undef WM__REFUSE_FRACTION
    if constexpr (wm__may_not_fit<From, To>())
        return (From)(To)given == given && ((To)given >= 0 || given < (From)0);
    return true;
}

template <class To, class From>
static inline void wm__check_fit(wm_task *task, const char *role, const From &given) {
    const bool fits = wm__fits<To>(given);
    if constexpr (wm__may_not_fit<From, To>())
        if (!fits)
            wm_fail(task, "the %s %d does not fit int%d_t; declare it as int64_t", role, given,
                    8 * sizeof(To));
}

template <class Types, class Key, class Value>
constexpr bool wm__needs_check =
    wm__narrows<Key, typename Types::key> || wm__narrows<Value, typename Types::value>;

// These are chosen over the plain functions only where those would narrow, or are missing. `Zero`
// puts off looking at the job's types until they are declared, and braces take the defaults.
#define WM__CHECKED(function, Declared, macro)                                                     \
    template <int Zero = 0, class Types = Declared<Zero>, class Key = typename Types::key,         \
              class Value = typename Types::value>                                                 \
    requires(wm__needs_check<Types, Key, Value> || !Types::declared) static inline void function(  \
        wm_task *task, const Key &key, const Value &value) {                                       \
        static_assert(Types::declared, "add " #macro "(key type, value type); above");             \
        if constexpr (Types::declared) {                                                           \
            wm__check_fit<typename Types::key>(task, "key", key);                                  \
            wm__check_fit<typename Types::value>(task, "value", value);                            \
            const typename Types::key &exact_key = key;                                            \
            const typename Types::value &exact_value = value;                                      \
            function(task, exact_key, exact_value);                                                \
        }                                                                                          \
    }
WM__CHECKED(wm_emit, wm__pairs, WM_PAIRS)
WM__CHECKED(wm_write, wm__output, WM_OUTPUT)
#undef WM__CHECKED

// A key that does not fit the side data's type is none of its keys.
template <class Side, class Key>
requires wm__narrows<Key, typename Side::key>
static inline int64_t wm_side_find(wm_task *task, Side side, const Key &key) {
    return wm__fits<typename Side::key>(key) ? wm_side_find(task, side, (typename Side::key)key)
                                             : -1;
}

template <class Side, class Key>
requires wm__narrows<Key, typename Side::key>
static inline bool wm_lookup(wm_task *task, Side side, const Key &key,
                             typename Side::value *value) {
    return wm_side_at(task, side, (uint64_t)wm_side_find(task, side, key), nullptr, value);
}

#endif
