"""A decorator or a metaclass without a model may give one object for all calls of a class without arguments."""

from __future__ import annotations

from chroma_lint.engine.joins import join_paths, or_else, present
from chroma_lint.engine.values import MISSING, Arguments, Cause, Marker, Obj, Value
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class

_FIRST = Marker("FIRST")


class _First(Obj):
    """Holds the first object that was made."""

    __slots__ = ()
    position = "first"


def note_wrapper(py: Python, cls: Class) -> None:
    py.it.heap.write(cls, _FIRST, _First())


def inherit(py: Python, cls: Class) -> None:
    if cls.foreign and any(_FIRST in dict.keys(base.slots) for base in cls.mro[1:]):
        note_wrapper(py, cls)


def perhaps_the_first(py: Python, cls: Class, arguments: Arguments, made: Value) -> Value:
    if not isinstance(holder := dict.get(cls.slots, _FIRST), _First) or arguments.positional or arguments.keywords:
        return made
    first = holder.slots.get(holder.position, MISSING)
    py.it.heap.write(holder, holder.position, or_else(first, lambda: made))
    doubt = Cause(f"a library may keep one {cls.name} for all", py.it.place())
    return made if first is MISSING else join_paths([(made, None), (present(first), doubt)], None, doubt.place)
