"""The objects that a model keeps in a global of its own. Code gets at them by a word, and holds no reference."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.containers import contents
from chroma_lint.engine.footprint import Footprint, Kind
from chroma_lint.engine.source import CALLED, LOOK, WHOLE
from chroma_lint.engine.values import MISSING, Obj, Value, options
from chroma_lint.python.semantics.replaced_modules import imported_by

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter
    from chroma_lint.python.semantics.library import Library


class _Kept(NamedTuple):
    model: str
    variable: str
    """It holds the object, or a stack of them."""
    word: str
    part: str = ""
    """The attribute of that object which the word stands for."""
    is_all_or_nothing: bool = True
    """False if code gets only at the attributes that it names."""


_KEPT = (
    _Kept("_flask", "_contexts", "current_app", "app", is_all_or_nothing=False),
    _Kept("_flask", "_contexts", "g", "g"),
    _Kept("_flask", "_contexts", "session", "session"),
    _Kept("_click", "_contexts", "get_current_context", is_all_or_nothing=False),
    _Kept("_django", "settings", "settings", is_all_or_nothing=False),
    _Kept("_signals", "default_namespace", "signal"),
)
_OF_OTHER_ERRORS = ("__cause__", "__context__")
_OF_RECORDS = ("await_args", "call_args", "call_args_list", "method_calls", "mock_calls")


def _of_the_running_test(it: Interpreter, footprint: Footprint) -> Iterator[Value]:
    asks_for = footprint.attributes.__getitem__
    if asks_for("exc_info") or asks_for("exception") or footprint.has(Kind.VARIABLE, "exc_info"):
        yield from (frame.handling for frame in it.frames() if frame.handling is not None)
    if any(map(asks_for, _OF_OTHER_ERRORS)):
        yield it.entry.raised
    if any(map(asks_for, _OF_RECORDS)):
        yield from (it.entry.recorded, it.on_record)


def named_by(library: Library, footprint: Footprint) -> Iterator[tuple[Value, int]]:
    """Each with how much of it the code may change or let out."""
    yield from ((each, LOOK) for each in filter(None, map(library.kept_by, sorted(footprint.names(Kind.LIBRARY)))))
    yield from ((each, WHOLE) for each in _of_the_running_test(library.py.it, footprint))
    yield from ((each, WHOLE) for each in imported_by(library.py, footprint))
    for kept in _KEPT:
        module = library.loaded_source(kept.model)
        if module is None or not (footprint.attributes[kept.word] or footprint.has(Kind.VARIABLE, kept.word)):
            continue
        held, use = module.slots.get(kept.variable, MISSING), footprint.uses[kept.word]
        holders = [each for value in (contents(held) if held.is_container else [held]) for each in options(value)]
        for holder in (each for each in holders if isinstance(each, Obj)):
            for found in options(holder.slots.get(kept.part, MISSING) if kept.part else holder):
                if kept.is_all_or_nothing or use == WHOLE:
                    yield found, WHOLE if use >= CALLED or kept.model == "_signals" else use
                if isinstance(found, Obj):
                    named = (key for key in found.slots if type(key) is str and footprint.attributes[key])
                    yield from ((found.slots[key], footprint.uses[key]) for key in named)
