"""Calls into code that isn't modelled.

A library calls only what it is handed. What it is handed now it may call now; what it keeps, it may call whenever
a test uses the same library object again.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq, Table, contents, reach_of
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised, fork
from chroma_lint.engine.values import Arguments, Cause, Items, Obj, Unknown, Value, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

_ONLY_REGISTERS = re.compile(r"(add|include|register|mount|set|on|use|config)([_A-Z]|ure$|$)")
_ONLY_LOOKS = re.compile(r"(debug|info|warn|warning|error|exception|critical|log|trace|print|assert\w*|to[A-Z]\w*)$")
_MUTATES = re.compile(r"merge|update|apply|fill|populate|patch|override|assign|extend|inject|defaults", re.I)
_MAX_NESTING = 3


class Keeper(Obj):
    """The project's functions and objects that one library object holds."""

    __slots__ = ()

    def reach(self) -> int:
        targets = 0
        for value in kept(self):
            targets |= reach_of(value)
        return targets


def keep(it: Interpreter, keeper: Obj, values: Iterable[Value]) -> None:
    for value in values:
        it.heap.write(keeper, value.identity(), value)


def callbacks_in(it: Interpreter, values: Iterable[Value], depth: int = 0) -> list[Value]:
    """Those of the values, or of their contents, through which a library could run the project's code."""
    found: list[Value] = []
    for value in values:
        for option in options(value):
            if isinstance(option, (Seq, Table)) and not it.language.is_callback(option):
                found += callbacks_in(it, contents(option), depth + 1) if depth < _MAX_NESTING else []
            elif isinstance(option, Unknown):
                found += [option.keeper] if option.keeper is not None else []
            elif it.language.is_callback(option):
                found.append(option)
    return found


def call_library(it: Interpreter, name: str, arguments: Arguments, callee: Unknown | None = None) -> Value:
    """`callee` is the unknown value that is called, unless it is a library's own function."""
    cause = callee.cause if callee is not None else Cause(f"it comes from {name}(), which isn't modelled", it.place())
    keeper = (callee.keeper if callee is not None else None) or Keeper()
    method = _method_name(it) or name
    if _ONLY_LOOKS.match(method):
        return Unknown(cause)
    handed = callbacks_in(it, arguments.values())
    keep(it, keeper, handed)
    if it.decorating is not it.frame.node:
        uses_kept = (it.in_test or not handed) and not _ONLY_REGISTERS.match(method)
        candidates = kept(keeper) if uses_kept else [value for value in handed if not isinstance(value, Keeper)]
        if candidates:
            may_call(it, candidates, Cause(f"it is handed to {method}(), which may call it", it.place()))
        if _may_mutate(it, method):
            _disturb(it, arguments, cause)
    it.may_raise(LIBRARY_ERROR)
    doubtful, lost = (callee.doubt is not None, callee.lost) if callee is not None else (False, False)
    is_instance = arguments.construct or (callee is None and method[:1].isupper())
    return Unknown(cause, doubtful=doubtful, lost=lost, keeper=keeper, truth=True if is_instance else None)


def _method_name(it: Interpreter) -> str | None:
    node = it.frame.node
    return node.callee.name if isinstance(node, ir.Call) and isinstance(node.callee, (ir.Attribute, ir.Name)) else None


def kept(keeper: Obj) -> list[Value]:
    found: list[Value] = []
    keepers, seen = [keeper], {keeper}
    while keepers:
        for value in keepers.pop().slots.values():
            for option in options(value):
                if not isinstance(option, Keeper):
                    found.append(option)
                elif option not in seen:
                    seen.add(option)
                    keepers.append(option)
    return found


def _may_mutate(it: Interpreter, method: str) -> bool:
    """A call whose result is used is taken to be made for that result, unless its name says otherwise."""
    statement = it.frame.statement
    is_discarded = isinstance(statement, ir.Evaluate) and statement.value is it.frame.node
    return bool(_MUTATES.search(method)) or (is_discarded and not _ONLY_REGISTERS.match(method))


def _disturb(it: Interpreter, arguments: Arguments, cause: Cause) -> None:
    """A library may change the containers that it is handed."""
    for value in arguments.positional:
        if type(value) is Table:
            value.open_up(it, Unknown(cause))
        elif type(value) is Seq and value.kind != "tuple" and value.items.rest is None:
            value.extend(it, Items((), Unknown(cause)))


def may_call(it: Interpreter, candidates: Iterable[Value], cause: Cause) -> None:
    """Runs each callback that could reach a target, with unknown arguments, on a path that may not exist."""
    for candidate in candidates:
        it.steps += 1  # A library may keep thousands, and each is searched.
        if not reach_of(candidate) & it.wanted:
            continue
        for callback in it.language.entry_points(candidate):
            if reach_of(callback) & it.wanted and callback.identity() not in it.called_back:
                it.called_back.add(callback.identity())
                fork(it, [partial(_call_back, it, callback, cause), lambda: None], cause)


def _call_back(it: Interpreter, callback: Value, cause: Cause) -> None:
    unknown = Unknown(Cause("a library chooses this argument", cause.place), doubtful=True)
    catchers, it.catchers = it.catchers, []
    try:
        it.language.exhaust(it.call(callback, Arguments(more_positional=unknown, more_keywords=unknown)))
    except Raised:
        pass
    finally:
        it.catchers = catchers


def call_unknown(it: Interpreter, callee: Unknown, arguments: Arguments) -> Value:
    name = _method_name(it)
    if callee.lost and name is not None:
        it.called_by_name.add(name)
        it.note_gap(callee.cause, it.reach.named(name))
    return call_library(it, name or "a library", arguments, callee)
