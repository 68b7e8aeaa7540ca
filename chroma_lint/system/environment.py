"""A process's environment variables."""

from __future__ import annotations

from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.containers import OTHERS, Table
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.journal import journal
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import (
    MISSING,
    TRUE,
    Choice,
    Marker,
    Value,
    options,
    string,
)

if TYPE_CHECKING:
    from chroma_lint.system.process import Process

_UNSET = Marker("UNSET")
_EMPTIED = Marker("EMPTIED")


class _SetByTest(NamedTuple):
    """The journal's note of a variable that a test has set on every path."""

    environment: Environment
    name: str
    value: Value | None


class Environment(Table):
    """Environment variables. Those that nothing wrote are inherited from outside, on demand."""

    __slots__ = ("process",)
    is_of_the_process = True

    def __init__(self, process: Process) -> None:
        Table.__init__(self)
        self.process = process

    def blank(self) -> Table:
        return Environment(self.process)

    def load(self, it: Interpreter, key: Value) -> Value:
        name = string(key)
        if name is None:
            return join([MISSING, it.unknown("the name of the environment variable isn't known", doubtful=True)])
        # What the running test has set, no earlier one can change.
        is_own = _SetByTest(self, name, dict.get(self.slots, name)) in journal.notes
        with journal.only_looking() if is_own else nullcontext():
            found = or_else(Table.load(self, it, key), lambda: self._inherited(name))
        if _UNSET in options(found):
            found = lift(it, lambda option: MISSING if option is _UNSET else option, found)
        if name in self.process.flags:
            self.process.note_flag_read(name, found)
        return found

    def peek(self, name: str) -> Value:
        """A variable that counts as unset unless the project sets it. It may be, or include, MISSING."""
        return join(MISSING if option is _UNSET else option for option in options(self.slots.get(name, MISSING)))

    def names(self) -> list[str]:
        """For finding how a variable is spelt. A test then depends on that variable alone, in any letter case."""
        with journal.only_looking():
            return [name for name in self.slots if isinstance(name, str)]

    def is_unset(self, value: Value) -> bool:
        """Whether a slot that holds this counts as unset."""
        return value is MISSING or value is _UNSET

    def is_inherited(self, name: str) -> bool:
        return name not in self.slots and _EMPTIED not in self.slots and OTHERS not in self.slots

    def _inherited(self, name: str) -> Value:
        return MISSING if _EMPTIED in self.slots else self.process.inherit(name)

    def store(self, it: Interpreter, key: Value, value: Value) -> None:
        name = string(key)
        if name in self.process.flags and value is not MISSING and self is self.process.environment:
            self.process.note_flag_write(str(name))
        is_unsure = type(value) is Choice and value.unsure and MISSING not in value.options
        held = value if is_unsure else join(_UNSET if option is MISSING else option for option in options(value))
        Table.store(self, it, key, held)
        if name is not None and self is self.process.environment:
            it.outside.variable_set(name, value)
        if name is not None and it.entry.is_test and not it.uncertainty and journal.maker is None:
            journal.notes.add(_SetByTest(self, name, dict.get(self.slots, name)))

    def clear(self, it: Interpreter) -> None:
        Table.clear(self, it)
        it.heap.write(self, _EMPTIED, TRUE)

    def entries(self) -> list[tuple[Value, Value]]:
        names = [key for key, _ in Table.entries(self)]
        found = [(name, self.load(self.process.it, name)) for name in names]
        return [(name, value) for name, value in found if value is not MISSING]

    def others(self) -> Value | None:
        if self.process.circumstances.any_environment and _EMPTIED not in self.slots:
            self.process.read_ambient = True
            return self.process.it.unknown("it comes from the environment, which may hold anything", doubtful=True)
        self.process.read_ambient = _EMPTIED not in self.slots
        return Table.others(self)

    def update(self, it: Interpreter, source: Table) -> None:
        if isinstance(source, Environment):
            for slot, value in source.slots.items():
                self.keys.update(source.keys)
                it.heap.write(self, slot, value)
        else:
            Table.update(self, it, source)
