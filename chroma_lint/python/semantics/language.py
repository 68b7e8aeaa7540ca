"""What models and the parts of Python's semantics can ask of the language. dispatch.py supplies the answers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import doubt_if
from chroma_lint.engine.language import Language
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.overtaking import Overtaking
from chroma_lint.engine.values import MISSING, NONE, Cause, Const, Items, Text, Unknown, Value, current, options
from chroma_lint.python.index.texts import SiteInText
from chroma_lint.python.semantics.delays import Delays
from chroma_lint.python.semantics.importing import Imports
from chroma_lint.python.semantics.library import Library
from chroma_lint.python.semantics.objects import Class, External, Instance, Modelled, unwrap
from chroma_lint.python.semantics.turns import Turns
from chroma_lint.system.process import Process


class Builtins(Protocol):
    module: External

    def find(self, name: str) -> Value:
        """A built-in name's value, or MISSING."""

    def original(self, name: str) -> Value:
        """Like `find`, whatever tests have patched."""

    def cls(self, name: str) -> Class: ...

    def class_of(self, value: Value) -> Class: ...

    def merge(self, table: Table, source: Value) -> None:
        """`table.update(source)`."""


class Python(Language):
    nothing: Value = NONE
    binds_receiver = items_are_attributes = libraries_look_inside = loops_close_generators = False
    it: Interpreter
    process: Process
    library: Library
    builtins: Builtins
    imports: Imports
    overtaking: Overtaking
    turns: Turns
    delays: Delays
    at_exit: Seq | None = None
    """The handlers that wait for the process to end, if a runner will call them."""
    sites_in_text: Sequence[tuple[int, SiteInText]] = ()
    """Each with its bit."""
    sites_by_name: Sequence[tuple[int, tuple[str, ...]]] = ()
    """Those that a library may get to if it is handed a text with one of some names: each one's bit, and the names."""
    sites_in_settings = 0
    sites_behind_paths = 0
    """Those to which some path or command line in the code leads."""
    started_by: Python | None = None
    """The parent process."""

    @abstractmethod
    def lookup(self, target: Value, name: str) -> Value:
        """An attribute, which may be, or include, MISSING."""

    @abstractmethod
    def special(self, value: Value, name: str) -> Value | None:
        """A special method that the value's class defines in Python, bound."""

    @abstractmethod
    def is_handled(self, exception: Value, *, by_name: bool) -> bool:
        """Whether an active handler certainly catches it. `by_name` leaves out those that catch everything."""

    @abstractmethod
    def fail(self, kind: str | Class, reason: str, *, certain: bool = False, lost: bool = False) -> Unknown:
        """An operation that fails as far as the analysis can tell: it raises if a handler waits, or is unknown."""

    @abstractmethod
    def unless_raised(self, action: Callable[[], Value], kind: str = "Exception") -> Value:
        """The action's result, with MISSING on the paths where it raises that kind of exception."""

    @abstractmethod
    def note_inherited_use(self, value: Value, method: str) -> None:
        """For a special method that the value may inherit from a library."""

    @abstractmethod
    def note_call_into(self, package: str) -> None:
        """For a function that has no model, and may load code."""

    def tuple(self, *elements: Value) -> Seq:
        return Seq("tuple", Items(elements))

    def list(self, *elements: Value) -> Seq:
        return Seq("list", Items(elements))

    def data(self, *sources: Value) -> Unknown:
        """A value that is computed from others in a way that isn't followed."""
        if len(sources) == 1 and type(sources[0]) is Unknown:
            return sources[0].derived()
        unknowns = []
        for source in sources:
            for option in options(source):
                if isinstance(option, Modelled):
                    option.note_use_as_data(self)
                if isinstance(option, External):
                    option = self.library.as_data(option)
                if isinstance(option, (Unknown, Text)):
                    unknowns.append(option if isinstance(option, Unknown) else option.hole)
        if unknowns:
            return Unknown.made_of(unknowns)
        doubt = doubt_of(*sources)
        return Unknown(
            doubt or Cause("it is computed in a way that isn't modelled", self.it.place()), doubtful=bool(doubt)
        )

    def as_table(self, value: Value) -> Table:
        """A mapping, or an iterable of pairs, as a dict would take it. `value` is no Choice."""
        inner = unwrap(value)
        if isinstance(inner, Table):
            return inner
        it, table = self.it, Table()
        keys = self.special(value, "keys") or (self.special(value, "__getitem__") and self.special(value, "__iter__"))
        items = it.iterate(it.apply(keys) if keys else value)
        for item in items.known:
            key, entry = (item, it.get_item(value, item)) if keys else (it.get_item(item, Const(i)) for i in (0, 1))
            table.put(it, key, entry)
        if items.rest is not None:
            table.open_up(it, it.get_item(value, items.rest) if keys else it.get_item(items.rest, Const(1)))
        return table

    def error(self, kind: str | Class) -> Instance:
        error = Instance(self.builtins.cls(kind) if isinstance(kind, str) else kind)
        error.slots["args"] = self.tuple(self.it.unknown("it describes an error", truth=True))
        return error

    def may_fail(self, kind: str | Class, subject: Value | None = None) -> None:
        """Another path raises. Only a `subject` that may be absent, or a package that may be, makes it a sure one."""
        it = self.it
        if it.catchers:
            outer = it.doubt
            if subject is not None:
                it.doubt = outer or doubt_of(subject) or doubt_if(current(subject), MISSING)
            elif kind != "ModuleNotFoundError":
                name = kind if isinstance(kind, str) else kind.name
                it.doubt = outer or Cause(f"it is reached only if this raises {name}", it.place())
            it.may_raise(self.error(kind))
            it.doubt = outer
