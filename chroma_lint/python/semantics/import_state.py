"""The parts of the import system that code can change, and the hooks for watching them."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.journal import BOOKKEEPING, Maker, journal
from chroma_lint.engine.values import MISSING, NONE, Const, Items, Module, Obj, Value, current, options, string
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.objects import External
from chroma_lint.results import Trace
from chroma_lint.system.process import Process


class ImportObserver:
    """Sees what happens to the import system. This one ignores it all."""

    def written(self, name: Value, module: Value) -> bool:
        """Code stores into `sys.modules`. False undoes that."""
        return True

    def imported(self, name: str, module: Value) -> None:
        """An import gives this module."""

    def resolved(self, name: str) -> None:
        """A dotted name is looked up, as by `mock.patch`, and its start is this module."""

    def looked_up(self, name: str) -> None:
        """Code reads an entry of `sys.modules`."""

    def note_importer(self, importer: Value, name: str) -> None:
        """Code replaces `__import__` or `import_module`."""

    def blocked(self, name: str, parent: Value) -> None:
        """An import fails because its parent is made up."""

    def barred(self, name: str) -> None:
        """An import fails because `sys.modules` holds None for it."""

    def is_stand_in(self, name: str, location: Location) -> bool:
        """Whether a file that an entry of `sys.path` leads to imitates a third-party package."""
        return False

    def served(self, name: str, module: Value, entry: Value) -> None:
        """A stand-in or a finder supplies the module. `entry` is in `sys.path` or `sys.meta_path`."""


class ModuleTable(Table):
    """`sys.modules`."""

    __slots__ = ("_displaced", "_when_absent", "evicted", "observer", "read", "replaced")
    is_of_the_process = True

    def __init__(self, observer: Callable[[], ImportObserver], when_absent: Callable[[str], Value]) -> None:
        Table.__init__(self)
        self._when_absent = when_absent
        self.observer = observer
        self.read: set[str] = set()
        with journal.making(Maker(BOOKKEEPING)):
            self.evicted = Obj()
            """Has a slot for each name that code has taken out, on any path."""
            self.replaced = Obj()
            """The same for those that it has put in."""
        self._displaced = Obj()
        """For each table that has taken this one's place, in order: the entries that it overwrote."""

    def load(self, it: Interpreter, key: Value) -> Value:
        name = string(key)
        if name is None:
            return Table.load(self, it, key) if key.identity() in self.slots else MISSING
        self.read.add(name)
        self.observer().looked_up(name)
        found = current(self.slots.get(name, MISSING))
        return self._when_absent(name) if found is MISSING and not it.frame.module.is_model else found

    def store(self, it: Interpreter, key: Value, value: Value) -> None:
        """An entry whose name isn't known is only reported: taken for any module, it would blur them all."""
        if (value is MISSING or self.observer().written(key, value)) and string(key) is not None:
            self.keys[string(key)] = key
            it.heap.write(self, string(key), value)
            if value is MISSING and not it.frame.module.is_model:
                it.heap.write(self.evicted, string(key), NONE)
            elif value is not MISSING and not all(_is_itself(each, key) for each in options(value)):
                it.heap.write(self.replaced, string(key), NONE)

    def give_way(self, it: Interpreter, other: Value) -> None:
        """`sys.modules` is assigned. Imports find what either table holds, so this one takes the other's entries."""
        if other is self or other is MISSING:
            for last in list(self._displaced.slots)[-1:]:
                assert isinstance(last, tuple)
                for name, old in last[1:]:
                    self.store(it, Const(name), old)
                it.heap.write(self._displaced, last, MISSING)
        elif isinstance(other, Table):
            new = [(key, value) for key, value in other.entries() if self.slots.get(string(key)) is not value]
            old = ((name, self.slots.get(name, MISSING)) for key, _ in new if (name := string(key)))
            it.heap.write(self._displaced, (len(self._displaced.slots), *old), NONE)
            for key, value in new:
                self.store(it, key, value)
        else:
            self.open_up(it, other)

    def open_up(self, it: Interpreter, value: Value, *, overwrites: bool = True) -> None:
        self.observer().written(it.unknown("the names come from a mapping that isn't known"), value)


def _is_itself(module: Value, key: Value) -> bool:
    """As when a saved table is put back."""
    is_real = type(module) is External or (type(module) is Module and module.path.endswith(".py"))
    return module is MISSING or (is_real and getattr(module, "name", None) == string(key))


class SearchPath(Seq):
    """`sys.path` or `sys.meta_path`, which remembers who added each entry."""

    __slots__ = ("_directories", "added", "asking", "note_added", "process")

    def __init__(self, process: Process, items: Items) -> None:
        Seq.__init__(self, "list", items)
        self.process = process
        self.added: dict[Value, Trace] = {}
        self.note_added: Callable[[Value], None] = lambda entry: None
        self.asking: set[Value] = set()
        self._directories: tuple[tuple[Items, Value] | None, list[str]] = (None, [])

    def replace(self, it: Interpreter, items: Items) -> None:
        self._note_new(it, items)
        Seq.replace(self, it, items)

    def successor(self, it: Interpreter, items: Items) -> SearchPath:
        """For a list that is assigned in its place."""
        self._note_new(it, items)
        new = SearchPath(self.process, items)
        new.added, new.asking, new.note_added = self.added, self.asking, self.note_added
        return new

    def _note_new(self, it: Interpreter, items: Items) -> None:
        old = {option for entry in self.items.all() for option in options(entry)}
        for entry in items.all():
            for option in options(entry):
                if option not in old:
                    self.added[option] = it.trace("adds it to the import system")
                    self.note_added(option)

    def directories(self, resolve: Callable[[Items], list[str]]) -> list[str]:
        state = (self.items, self.process.directory)
        if self._directories[0] != state:
            self._directories = (state, resolve(self.items))
        return self._directories[1]

    def entry_for(self, location: Location, resolve: Callable[[Items], list[str]]) -> Value | None:
        """The entry through which a top-level module was found."""
        parent = (location.directory or location.file or "").rpartition("/")[0]
        entries = (option for entry in self.items.all() for option in options(entry))
        return next((entry for entry in entries if resolve(Items((entry,))) == [parent]), None)
