"""The methods of `str`. Each takes the string first."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial
from string import Formatter
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import or_else
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import Arguments, Const, Items, Text, Unknown, Value, options, string
from chroma_lint.python.semantics.builtins.collection_methods import length
from chroma_lint.python.semantics.host import NotConstant, compute, pure, to_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance, Model, marked_as_bytes, unwrap
from chroma_lint.python.semantics.operators import format_value

_KEEP_HOLES = ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace", "removeprefix", "removesuffix")
_PADDING = ("center", "expandtabs", "ljust", "rjust", "zfill")


def _pure(name: str, py: Python, arguments: Arguments) -> Value:
    return lift(py.it, partial(_apply, py, name, arguments), *arguments.positional)


def _run(name: str, text: str, *given: Any, **keywords: Any) -> object:
    growth = len(given[1]) if name == "replace" and len(given) > 1 else given[0] if name in _PADDING and given else 1
    if keywords.keys() - {"sep", "maxsplit", "keepends"} or max(len(text), 1) * growth > 10 * strings.MAX_LENGTH:
        raise NotConstant
    return getattr(text, name)(*given, **keywords)


def _apply(py: Python, name: str, arguments: Arguments, text: Value, *given: Value) -> Value:
    text = unwrap(text)
    if string(text) is not None:
        return compute(py, partial(_run, name), arguments, text, *given)
    with suppress(NotConstant, TypeError, ValueError, IndexError):
        positional = [to_host(value) for value in given]
        if name in ("startswith", "endswith") and len(positional) == 1:
            edges = positional[0] if isinstance(positional[0], tuple) else positional
            return strings.starts_with(text, [str(edge) for edge in edges], at_end=name == "endswith")
        if name in _KEEP_HOLES and isinstance(text, Text):
            return strings.through(lambda spelt: str(_run(name, spelt, *positional)), text)
        if name in _KEEP_HOLES and isinstance(text, Unknown):
            # The same value, near enough: a guard on `name.lower()` is a guard on the name.
            return text
    return py.data(text, *given)


def _join(py: Python, arguments: Arguments) -> Value:
    separator, items = unwrap(arguments.get(0)), py.it.iterate(arguments.get(1))
    if py.it.catchers and not all(strings.is_text(unwrap(each)) for item in items.all() for each in options(item)):
        py.may_fail("TypeError")
    pieces = [piece for item in items.all() for piece in (separator, py.it.to_text(unwrap(item)))][1:]
    if items.rest is not None:
        pieces[-2:] = [py.data(items.rest)]
    return strings.concatenate(py.it, pieces)


def _format(py: Python, arguments: Arguments) -> Value:
    text = unwrap(arguments.get(0))
    try:
        fields = list(Formatter().parse(string(text) or "{"))
    except ValueError:
        return py.data(*arguments.values())
    pieces: list[Value] = []
    position = 0
    for literal, field, spec, conversion in fields:
        pieces.append(Const(literal, strings.origin_of([text])))
        if field is None:
            continue
        name, *path = re.split(r"(?=[.\[])", field, maxsplit=8) if field[:1] not in (".", "[") else ["", field]
        position += not name
        index = int(name) + 1 if name.isdecimal() else None if name else position
        value = or_else(arguments.get(index, name), lambda: py.data(*arguments.values()))
        for step in path:
            key = Const(int(step[1:-1]) if re.fullmatch(r"\[\d{1,9}\]", step) else step[1:-1])
            value = py.it.get_attribute(value, step[1:]) if step[0] == "." else py.it.get_item(value, key)
        pieces.append(format_value(py, value, Const(conversion or ""), Const(spec or "")))
    return strings.concatenate(py.it, pieces)


def _format_map(py: Python, arguments: Arguments) -> Value:
    spread = Arguments([arguments.get(0)])
    template, mapping = string(unwrap(arguments.get(0))), arguments.get(1)
    if template is None or not isinstance(mapping, Instance):
        py.spread_keywords(mapping, spread)
    else:
        spread.keywords = {name: py.it.get_item(mapping, Const(name)) for name in re.findall(r"(?<!{){(\w+)", template)}
    return _format(py, spread)


def _characters(py: Python, arguments: Arguments) -> Value:
    return Seq("iterator", Items((), py.data(arguments.get(0))))


def _same(py: Python, arguments: Arguments) -> Value:
    return unwrap(arguments.get(0))


METHODS: dict[str, Model] = {
    **{name: partial(_pure, name) for name in dir(str) if name[0] != "_"},
    "join": _join,
    "format": _format,
    "format_map": _format_map,
    "encode": lambda py, arguments: marked_as_bytes(_same(py, arguments), is_bytes=True),
    "decode": lambda py, arguments: marked_as_bytes(_same(py, arguments), is_bytes=False),
    "maketrans": pure(str.maketrans),
    "translate": pure(str.translate),
    "__len__": lambda py, arguments: length(py, unwrap(arguments.get(0))),
    "__getitem__": lambda py, arguments: py.it.get_item(unwrap(arguments.get(0)), arguments.get(1)),
    "__contains__": lambda py, arguments: py.operate("in", [arguments.get(1), unwrap(arguments.get(0))]),
    "__str__": _same,
    "__iter__": _characters,
}
