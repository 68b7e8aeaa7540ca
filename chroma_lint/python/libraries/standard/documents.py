"""Reading and writing JSON, TOML, YAML, INI, CSV and pickles, for the source models of those modules."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import count
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Items,
    Marker,
    Text,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.project import data_files
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.libraries.standard import inert
from chroma_lint.python.libraries.standard.copying import deep_copy
from chroma_lint.python.semantics import errors, handed_names, named_code
from chroma_lint.python.semantics.binding import keyword_table
from chroma_lint.python.semantics.host import NotConstant, from_host, pure, to_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.named_code import RESTORE_OBJECTS
from chroma_lint.python.semantics.objects import Model, unwrap

_READERS: dict[str, Callable[[bytes], object]] = {
    "json": data_files.read_json,
    "toml": data_files.read_toml,
    "yaml": data_files.read_yaml,
    "ini": data_files.read_ini,
}
_HOLE = "\U000f0000"  # of a private-use plane
_PYTHON_TAG = re.compile(r"python/[a-z/]+:([\w.]+)")
_PICKLED = Marker("PICKLED")
_LAYOUT = ("indent", "sort_keys", "separators", "ensure_ascii")
_WRITTEN_FROM = Marker("WRITTEN_FROM")


@lru_cache(maxsize=64)
def _read(language: str, text: str) -> object:
    return _READERS[language](text.encode(errors="replace"))


def _parse(py: Python, arguments: Arguments) -> Value:
    """`parse(language, text, error)`, where `error` is the class of what bad text raises."""
    language = string(arguments.get(0)) or ""

    def parse(text: Value) -> Value:
        if isinstance(text, Unknown) and (data := text.attributes().made.get(_WRITTEN_FROM)) is not None:
            return deep_copy(py, data)
        result: Value = py.data(text)
        if isinstance(text, Text):
            if (filled := _parse_around_names(language, text)) is not None:
                return filled
            result = py.it.unknown("it is parsed from a text that is known only in part", doubtful=True)
        is_bad = False
        if (known := string(unwrap(text))) is not None:
            _note_tags(py, known if language == "yaml" else "")
            try:
                return from_host(_read(language, known), strings.origin_of([text]))
            except Unreadable as problem:
                # The project may have taught YAML its own tags.
                is_bad = language != "yaml" or "!" not in known
                result = py.it.unknown(f"it is read from {problem.reason}", doubtful=True)
        if py.it.catchers:
            error = py.to_exception(arguments.get(2))
            if is_bad and errors.is_handled(py, error, by_name=False):
                raise Raised(error)
            py.it.may_raise(error if is_bad else LIBRARY_ERROR)
        return result

    return py.it.each(arguments.get(1), parse)


def _note_tags(py: Python, text: str) -> None:
    """A loader that isn't a safe one imports and calls what they name."""
    named = named_code.named_by(py, [Const(name, py.it.origin()) for name in _PYTHON_TAG.findall(text)])
    may_call(py.it, named, Cause("a YAML tag names it", py.it.place()))


def _teach_yaml(py: Python, arguments: Arguments) -> Value:
    """Any later load or dump may call it."""
    for callback in callbacks_in(py.it, arguments.values()):
        py.it.note_gap(Cause("YAML may call it for a tag", py.it.place()), reach_of(callback) & py.it.reach.sites)
    return MISSING


def _parse_around_names(language: str, text: Text) -> Value | None:
    """The data in a text whose only unknown parts are random names in its strings, as in `title: note-{uuid4()}`."""
    holes = [part for part in text.parts if isinstance(part, Unknown)]
    if not all(map(inert.is_random_name, holes)):
        return None
    numbers = count()
    spelt = "".join(part if isinstance(part, str) else f"{_HOLE}{next(numbers)}{_HOLE}" for part in text.parts)

    def fill(value: object) -> Value:
        if isinstance(value, str):
            pieces = enumerate(value.split(_HOLE))
            return strings.from_parts([holes[int(piece)] if n % 2 else piece for n, piece in pieces], text.origin)
        if isinstance(value, list):
            return Seq("list", Items(tuple(map(fill, value))))
        if not isinstance(value, dict):
            return from_host(value, text.origin)
        if any(not isinstance(key, str) or _HOLE in key for key in value):
            raise NotConstant
        return keyword_table({key: fill(entry) for key, entry in value.items()})

    with suppress(Unreadable, NotConstant, ValueError, IndexError):
        return fill(_read(language, spelt)) if "*" not in spelt else None  # A YAML alias could repeat without end.
    return None


def _serialise(py: Python, arguments: Arguments, *, as_json: bool) -> Value:
    """Text that `parse` turns into the same data again. Only JSON's is spelt out."""
    data = arguments.get(0)
    with suppress(NotConstant, TypeError, ValueError):
        if as_json:
            layout = {name: to_host(value) for name, value in arguments.keywords.items() if name in _LAYOUT}
            if layout.get("indent") in (None, *range(9)):
                return Const(json.dumps(to_host(data), **layout), py.it.origin())
    if not all(isinstance(each, (Const, Text, Seq, Table)) for each in options(data)):
        py.it.may_raise(LIBRARY_ERROR)
    text = py.data(data).derived(truth=True)
    text.attributes().made[_WRITTEN_FROM] = deep_copy(py, data)
    return text


def _pickle(py: Python, arguments: Arguments) -> Value:
    text = py.it.unknown("it is a pickle", truth=True)
    text.attributes().made[_PICKLED] = deep_copy(py, arguments.get(0), through="dump")
    return text


def _unpickle(py: Python, text: Value) -> Value:
    if isinstance(text, Unknown) and (data := text.attributes().made.get(_PICKLED)) is not None:
        return deep_copy(py, data, through="load")
    handed_names.note_unpickled(py, text)
    for name in RESTORE_OBJECTS:
        py.it.note_gap(Cause("a pickle may hold an object that calls it", py.it.place()), py.it.reach.named(name))
    return py.it.unknown("it is read from a pickle", doubtful=doubt_of(text) is not None, lost=True)


MAX_CSV_LINES = 100
"""A longer file is data. Its rows would cost each test thousands of steps."""


def _csv_rows(lines: list[str], dialect: str, **options: Any) -> list[list[str]]:
    if len(lines) > MAX_CSV_LINES:
        raise NotConstant
    try:
        return list(csv.reader(lines, dialect, **options))
    except csv.Error as error:
        raise NotConstant from error


FUNCTIONS: dict[str, Model] = {
    **{f"*.add_{what}": _teach_yaml for what in ("constructor", "multi_constructor", "representer")},
    "_model.pickle": _pickle,
    "_model.unpickle": lambda py, arguments: py.it.each(arguments.get(0), partial(_unpickle, py)),
    "_model.csv_rows": pure(_csv_rows),
    "_model.parse": _parse,
    "_model.serialise": partial(_serialise, as_json=False),
    "_model.to_json": partial(_serialise, as_json=True),
}
