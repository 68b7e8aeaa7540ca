"""`Number` and `Math`."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from string import ascii_lowercase, digits

from chroma_lint.engine.values import Const, Value
from chroma_lint.javascript.semantics.builtins.support import giving, pure, undefined, whole
from chroma_lint.javascript.semantics.conversions import number, spell
from chroma_lint.javascript.semantics.objects import Model, argument
from chroma_lint.javascript.syntax.literals import MAX_SAFE_INTEGER, parse_number

_DIGITS = digits + ascii_lowercase


def _parse_int(value: object = undefined, radix: object = undefined, *_: object) -> float:
    text, base = spell(value).strip().lower(), whole(radix)
    base = base or (16 if text.lstrip("+-").startswith("0x") else 10)
    match = re.match(rf"[-+]?{'(?:0x)?' * (base == 16)}[{_DIGITS[:base]}]+", text) if 2 <= base <= 36 else None
    return int(match[0], base) if match else math.nan


def _to_string(value: float, radix: object = undefined) -> str:
    base = whole(radix, 10)
    if base == 10:
        return spell(value)
    if not isinstance(value, int) or not 2 <= base <= 36:
        raise ValueError
    rest, digit = divmod(abs(value), base)
    return "-" * (value < 0) + (_to_string(rest, base) if rest else "") + _DIGITS[digit]


def _to_fixed(value: float, places: object = undefined) -> str:
    return f"{Decimal(value).quantize(Decimal(1).scaleb(-whole(places)), ROUND_HALF_UP):f}"


def _is_number(value: object, test: Callable[[float], bool]) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and test(value)


def _extreme(pick: Callable[[list[float]], float], empty: float) -> Callable[..., float]:
    return lambda *values: math.nan if any(map(math.isnan, values)) else pick([*values, empty])


def _of_numbers(function: Callable[..., object]) -> Model:
    return pure(lambda *values: function(*map(number, values)))


_MATH: dict[str, Callable[..., object]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": _extreme(max, -math.inf),
    "min": _extreme(min, math.inf),
    "pow": math.pow,
    "round": lambda value: math.floor(value + 0.5),
    "sign": lambda value: value and value / abs(value),
    "sqrt": math.sqrt,
    "trunc": math.trunc,
}
_PARSERS = {"parseInt": pure(_parse_int), "parseFloat": pure(lambda value, *_: parse_number(spell(value), prefix=True))}
FUNCTIONS: dict[str, Model] = {
    **{f"Math.{name}": giving("number", _of_numbers(function)) for name, function in _MATH.items()},
    **{f"{owner}{name}": giving("number", model) for owner in ("", "Number.") for name, model in _PARSERS.items()},
    "isFinite": _of_numbers(math.isfinite),
    "isNaN": _of_numbers(math.isnan),
    "Number": lambda js, given: js.operate("unary +", [argument(given, 0) if given.values() else Const(0)]),
    "Number.isFinite": pure(lambda value, *_: _is_number(value, math.isfinite)),
    "Number.isInteger": pure(lambda value, *_: _is_number(value, lambda each: each % 1 == 0)),
    "Number.isNaN": pure(lambda value, *_: _is_number(value, math.isnan)),
    "Number.isSafeInteger": pure(
        lambda value, *_: _is_number(value, lambda each: each % 1 == 0 and abs(each) < MAX_SAFE_INTEGER)
    ),
    "Number.prototype.toFixed": pure(_to_fixed, method=True),
    "Number.prototype.toString": pure(_to_string, method=True),
}
CONSTANTS: dict[str, dict[str, Value]] = {
    "Math": {
        "PI": Const(math.pi),
        "E": Const(math.e),
        "LN2": Const(math.log(2)),
        "LN10": Const(math.log(10)),
        "SQRT2": Const(math.sqrt(2)),
    },
    "Number": {
        "EPSILON": Const(sys.float_info.epsilon),
        "MAX_SAFE_INTEGER": Const(MAX_SAFE_INTEGER - 1),
        "MIN_SAFE_INTEGER": Const(1 - MAX_SAFE_INTEGER),
        "MAX_VALUE": Const(sys.float_info.max),
        "MIN_VALUE": Const(math.ulp(0)),
        "NaN": Const(math.nan),
        "NEGATIVE_INFINITY": Const(-math.inf),
        "POSITIVE_INFINITY": Const(math.inf),
    },
}
