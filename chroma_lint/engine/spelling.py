"""Values in words."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.engine.values import Const, Text, Value


def spell(value: Value) -> str:
    """A string as a person would write it, with `*` for what isn't known."""
    return str(value.value) if isinstance(value, Const) else repr(value) if isinstance(value, Text) else "*"


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """`a, b and c`."""
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
