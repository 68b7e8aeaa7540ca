"""Whether one word of a Zod schema accepts a value that is known."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.source import names
from chroma_lint.engine.values import Const, Text, Value, string
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Object

_TYPES: dict[str, tuple[type, ...]] = {"string": (str,), "number": (int, float), "boolean": (bool,)}
_FORMATS = {"url": r"[a-z][\w+.-]*:\S+", "email": r"[^@\s]+@[^@\s]+\.\w{2,}", "uuid": r"\w{8}(-\w{4}){3}-\w{12}"}
_BOUNDS = {
    **dict.fromkeys(("min", "gte", "nonnegative"), operator.ge),
    **dict.fromkeys(("max", "lte"), operator.le),
    **dict.fromkeys(("gt", "positive", "nonempty"), operator.gt),
    "lt": operator.lt,
    "length": operator.eq,
}
_UNDECIDED = names(
    "regex startsWith endsWith includes refine superRefine check union nativeEnum multipleOf negative nonpositive "
    "datetime date cuid ulid tuple"
)


def accepts(js: JavaScript, word: str, given: Sequence[Value], value: Value) -> bool | None:
    """Data that isn't known is taken to be valid. None where the check isn't modelled."""
    if not isinstance(value, (Const, Seq)) and type(value) is not Object:
        return word not in ("object", "array") if isinstance(value, Text) else True
    first, plain = given[0] if given else UNDEFINED, value.value if isinstance(value, Const) else value
    if word in _TYPES:
        return type(plain) in _TYPES[word]
    if word in ("object", "strictObject", "looseObject", "record", "array"):
        return isinstance(value, Seq) if word == "array" else type(value) is Object
    if word == "int":
        return isinstance(plain, (int, float)) and plain % 1 == 0
    if word in _FORMATS:
        return re.fullmatch(_FORMATS[word], string(value) or "") is not None
    if word in ("enum", "literal"):
        allowed = [each.value for each in Setting(js, first).elements]
        is_listed = any(each.identity() == value.identity() for each in allowed)
        return is_listed or (False if all(isinstance(each, Const) for each in allowed) else None)
    if word in _BOUNDS:
        size = len(plain) if isinstance(plain, str) else plain
        size = len(value.items.known) if isinstance(value, Seq) and value.items.rest is None else size
        bound = 0 if word in ("positive", "nonnegative", "nonempty") else getattr(first, "value", None)
        is_known = isinstance(size, (int, float)) and isinstance(bound, (int, float))
        return bool(_BOUNDS[word](size, bound)) if is_known else None  # type: ignore[arg-type]
    return None if word in _UNDECIDED else True
