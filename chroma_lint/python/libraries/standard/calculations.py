"""Dates, numbers, addresses, hashes and encodings: the analyzer's own standard library computes them on constants."""

from __future__ import annotations

import base64
import calendar
import datetime
import decimal
import fractions
import hashlib
import html
import ipaddress
import keyword
import math
import unicodedata
import uuid
import zlib
import zoneinfo
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from chroma_lint.engine.values import Arguments, Const, Unknown, Value, options
from chroma_lint.python.semantics.host import HostValue, NotConstant, from_host, pure
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model
from chroma_lint.python.semantics.operators import overloadable

MAX_EXPONENT = 100
_MODULES = {
    module.__name__: module
    for module in (base64, calendar, datetime, decimal, fractions, html, ipaddress, keyword, math, unicodedata, uuid)
} | {"zlib": zlib}
_FUNCTIONS = {
    "calendar": "isleap monthrange weekday timegm",
    "html": "escape unescape",
    "keyword": "iskeyword",
    "math": "fabs sqrt log log2 log10 exp isclose isfinite isinf isnan gcd fsum copysign fmod",
    "unicodedata": "normalize category combining east_asian_width",
}
_MAKE_OBJECTS = {
    "datetime": "date time datetime timezone",
    "datetime.date": "fromisoformat fromordinal",
    "datetime.time": "fromisoformat",
    "datetime.datetime": "fromisoformat fromordinal strptime combine utcfromtimestamp",
    "ipaddress": "ip_address ip_network IPv4Address IPv6Address IPv4Network IPv6Network",
    "uuid": "UUID uuid3 uuid5",
}
"""Their results are true, even where they aren't known."""
_OF_BYTES = {
    "base64": "b64encode b64decode urlsafe_b64encode urlsafe_b64decode b32encode b32decode b16encode b16decode",
    "zlib": "crc32 adler32",
}
_CONSTANTS = {
    "datetime": "MINYEAR MAXYEAR",
    "datetime.timezone": "utc",
    **dict.fromkeys(("datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta"), "min max"),
    "decimal": "ROUND_HALF_UP ROUND_HALF_EVEN ROUND_UP ROUND_DOWN",
    "math": "pi e tau inf",
    "uuid": "NAMESPACE_DNS NAMESPACE_URL NAMESPACE_OID",
}


def _each(table: dict[str, str]) -> dict[str, Any]:
    """The analyzer's own objects, by their dotted names."""
    dotted = [f"{owner}.{name}".split(".") for owner, names in table.items() for name in names.split()]
    return {".".join(steps): reduce(getattr, steps[1:], _MODULES[steps[0]]) for steps in dotted}


def _making_object(function: Callable[..., object]) -> Model:
    def make(py: Python, arguments: Arguments) -> Value:
        result = pure(function)(py, arguments)
        if any(isinstance(option, Unknown) for option in options(result)):
            py.may_fail("ValueError")
        return result.derived(truth=True) if isinstance(result, Unknown) else result

    return make


def _with_bytes(function: Callable[..., object], text: str, *more: object) -> object:
    """The analysis takes bytes for the text that they encode."""
    return function(str.encode(text, errors="replace"), *more)


def _digest(algorithm: str, text: str) -> str:
    return hashlib.new(algorithm, str.encode(text, errors="replace"), usedforsecurity=False).hexdigest()


def _modest(kind: Callable[..., object], *given: Any) -> object:
    """A number such as 1e999999 takes for ever to work with."""
    if any(
        isinstance(text, str) and abs(decimal.Decimal(text.partition("/")[0]).adjusted()) > MAX_EXPONENT
        for text in given
    ):
        raise NotConstant
    return kind(*given)


def _zone(key: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(key)
    except (zoneinfo.ZoneInfoNotFoundError, OSError) as unknown_here:
        raise NotConstant from unknown_here


def _from_timestamp(py: Python, arguments: Arguments) -> Value:
    if isinstance(arguments.get(1, "tz"), HostValue):
        return _making_object(datetime.datetime.fromtimestamp)(py, arguments)
    return py.it.unknown("it depends on the machine's time zone", truth=True)


def _constant(value: object, py: Python) -> Value:
    return from_host(value, keeps_objects=True)


FUNCTIONS: dict[str, Model] = {
    **{name: pure(function) for name, function in _each(_FUNCTIONS).items()},
    **{name: _making_object(function) for name, function in _each(_MAKE_OBJECTS).items()},
    **{name: pure(partial(_with_bytes, function)) for name, function in _each(_OF_BYTES).items()},
    **{f"math.{name}": overloadable(name, pure(getattr(math, name))) for name in ("ceil", "floor", "trunc")},
    "datetime.timedelta": pure(datetime.timedelta),
    "datetime.datetime.fromtimestamp": _from_timestamp,
    "decimal.Decimal": pure(partial(_modest, decimal.Decimal)),
    "fractions.Fraction": pure(partial(_modest, fractions.Fraction)),
    "zoneinfo.ZoneInfo": _making_object(_zone),
    "_model.digest": pure(_digest),
}
VALUES: dict[str, Callable[[Python], Value]] = {
    **{name: partial(_constant, value) for name, value in _each(_CONSTANTS).items()},
    "datetime.UTC": partial(_constant, datetime.timezone.utc),
    "sys.maxsize": lambda py: Const(2**63 - 1),
    # Spelt in capitals, but no constant.
    "uuid.UUID": lambda py: py.library.external("uuid.UUID"),
}
