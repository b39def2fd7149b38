"""Numbers, and the module math."""

import math
from typing import Any

from ..values import MISSING
from .registry import is_native, method, native, stands_for

# The functions of math with one argument, which the runtime has under the same names.
OF_ONE = """
    acos asin atan ceil cos cosh erf exp expm1 floor log10 log1p log2 sin sinh sqrt tan tanh trunc
""".split()


@stands_for(int)
def int_(value: Any = 0, /, base: Any = MISSING) -> Any:
    return native.int(value) if base is MISSING else native.parse_int(value, base)


@stands_for(float)
@is_native
def float_(value: Any = 0.0, /) -> Any: ...


@stands_for(abs)
@is_native
def abs_(value: Any, /) -> Any: ...


@stands_for(round)
def round_(number: Any, ndigits: Any = None) -> Any:
    return native.nearest(number) if ndigits is None else native.round(number, ndigits)


@stands_for(divmod)
def divmod_(a: Any, b: Any, /) -> Any:
    return a // b, a % b


@stands_for(pow)
def pow_(base: Any, exp: Any) -> Any:
    return base**exp


@method
def is_integer(self: Any, /) -> Any:
    native.require(type(self) is float)
    return math.isfinite(self) and self % 1 == 0


@method
def bit_length(self: Any, /) -> Any:
    return len(format(native.whole(abs(self)), "b")) if self != 0 else native.whole(self)


@method
def bit_count(self: Any, /) -> Any:
    return bin(self).count("1")


def real(value: Any) -> Any:
    return native.affirm(value) * 1.0


@stands_for(math.fabs)
def fabs(x: Any, /) -> Any:
    return abs(real(x))


@stands_for(math.pow)
def power(x: Any, y: Any, /) -> Any:
    return real(x) ** real(y)


@stands_for(math.isnan)
def isnan(x: Any, /) -> Any:
    return real(x) != real(x)


@stands_for(math.isinf)
def isinf(x: Any, /) -> Any:
    return fabs(x) == math.inf


@stands_for(math.isfinite)
def isfinite(x: Any, /) -> Any:
    return fabs(x) < math.inf


@stands_for(math.radians)
def radians(x: Any, /) -> Any:
    return real(x) * (math.pi / 180)


@stands_for(math.degrees)
def degrees(x: Any, /) -> Any:
    return real(x) * (180 / math.pi)


@stands_for(math.gcd)
def gcd(first: Any, second: Any, /) -> Any:
    a, b = abs(native.whole(first)), abs(native.whole(second))
    while b:
        a, b = b, a % b
    return a


@stands_for(math.prod)
def prod(items: Any, /, *, start: Any = 1) -> Any:
    result = start
    for item in items:
        result = result * item
    return result


@stands_for(math.log)
def log(x: Any, base: Any = MISSING, /) -> Any:
    return native.log(x) if base is MISSING else native.log(x) / native.log(base)


@stands_for(math.atan2)
@is_native
def atan2(y: Any, x: Any, /) -> Any: ...


@stands_for(math.copysign)
@is_native
def copysign(x: Any, y: Any, /) -> Any: ...
