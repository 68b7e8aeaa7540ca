"""What the objects of a library without a model hold of the project's, and the little that is known of libraries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import Seq, Table, contents
from chroma_lint.engine.values import (
    MISSING,
    Marker,
    Obj,
    Unknown,
    Value,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter


@dataclass(frozen=True, slots=True)
class Conduct:
    """The little that is known about a library that has no model."""

    only_reads: bool
    """It changes no data that it is handed, loads no code by name, and raises only ordinary errors."""
    computes: bool
    """Its answers may follow from its arguments alone, rather than from a server, a disk or a clock."""
    loads_by_name: bool = False
    """It does, although it otherwise only reads."""
    looks_inside: bool = True
    """It may use the parts of what it is handed, and what that gives or makes."""
    runs_elsewhere: bool = False
    """It may call them in another process or thread."""


ANYTHING = Conduct(only_reads=False, computes=True)
CALCULATOR = Conduct(only_reads=True, computes=True)
INJECTOR = Conduct(only_reads=False, computes=True, looks_inside=False)
PARALLEL = Conduct(only_reads=False, computes=True, runs_elsewhere=True)
PASSES_CALLS_ON = Conduct(only_reads=False, computes=True)
"""For a decorator that gives a function no arguments of its own."""
SERVICE = Conduct(only_reads=True, computes=False, looks_inside=False)
STANDARD = Conduct(only_reads=True, computes=False)
"""For the language's own library."""


WITH_BASE = Marker("WITH_BASE")
"""The slot of an object that holds what was handed to the methods which it inherits from a library."""
OF_A_DECORATOR = Marker("OF_A_DECORATOR")
"""Among the fields of a library's decorator: the callbacks among its options."""


class Keeper(Obj):
    """The project's functions and objects that one library object holds."""

    __slots__ = ("conduct", "made_by", "owner")
    calls_what_it_holds = True

    def __init__(self, conduct: Conduct = ANYTHING, owner: Obj | None = None, *, made_by: str = "") -> None:
        """`owner` is an object whose inherited method this stands for. It keeps what the method is handed."""
        Obj.__init__(self)
        self.owner = owner
        self.conduct = conduct
        self.made_by = made_by
        """The dotted name of the library's function that gave the object, if that is known."""

    def ways_on(self) -> Iterable[Value]:
        return self.slots.values()

    def joined(self, other: Obj) -> Obj:
        if other is self or not other.slots or set(kept(other)) <= set(kept(self)):
            return self
        if set(kept(self)) <= set(kept(other)):
            return other
        both = Keeper(self.conduct if self.conduct is getattr(other, "conduct", None) else ANYTHING)
        both.slots.update({self: self, other: other})
        return both


def keep(it: Interpreter, keeper: Obj, values: Iterable[Value]) -> None:
    for value in values:
        it.heap.write(keeper, value.identity(), value)


def kept(keeper: Obj) -> list[Value]:
    found: list[Value] = []
    keepers, seen = [keeper], {keeper}
    while keepers:
        for value in keepers.pop().slots.values():
            for option in options(value):
                if not isinstance(option, Keeper):
                    found += [] if option is MISSING else [option]
                elif option not in seen:
                    seen.add(option)
                    keepers.append(option)
    return found


def within(it: Interpreter, values: Iterable[Value]) -> Iterator[Value]:
    """Each option of the values, and all that the containers among them hold, at any depth."""
    pending, seen = list(values), set()
    for value in pending:
        for option in options(value):
            if option not in seen:
                seen.add(option)
                yield option
                if isinstance(option, (Seq, Table)) and not it.language.is_callback(option):
                    pending += contents(option)
    it.steps += len(pending) // 16


def callbacks_in(it: Interpreter, values: Iterable[Value]) -> list[Value]:
    """Those of the values, or of their contents, through which a library could run the project's code."""
    found: list[Value] = []
    for value in within(it, values):
        if isinstance(value, Unknown):
            found += [value.keeper] if value.keeper is not None else []
        elif it.language.is_callback(value):
            found.append(value)
    return found


def kept_with_base(owner: Value) -> list[Value]:
    keepers = options(owner.slots.get(WITH_BASE, MISSING)) if isinstance(owner, Obj) else ()
    return [value for keeper in keepers if isinstance(keeper, Keeper) for value in kept(keeper)]
