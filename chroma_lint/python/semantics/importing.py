"""The import system: `sys.modules`, `sys.path`, `sys.meta_path` and the running of modules."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from chroma_lint.engine import ir, strings
from chroma_lint.engine.calls import activate
from chroma_lint.engine.containers import Table, contents
from chroma_lint.engine.effects import Loaded, SetByImport, Sought, outcome_of
from chroma_lint.engine.effort import OutOfFuel
from chroma_lint.engine.flow import Frame, Raised, fork_values
from chroma_lint.engine.footprint import Kind
from chroma_lint.engine.joins import join, may_be_missing, or_else, present
from chroma_lint.engine.journal import Maker, journal
from chroma_lint.engine.narrowing import narrow
from chroma_lint.engine.skipping import give_up_loading
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    Arguments,
    Cause,
    Choice,
    Const,
    Items,
    Marker,
    Module,
    Unknown,
    Value,
    current,
    integer,
    is_none,
    options,
    string,
)
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.semantics import stars, written_code
from chroma_lint.python.semantics.finder import Location, files_by_dotted_name
from chroma_lint.python.semantics.import_state import ModuleTable, SearchPath
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.locating import BY_DIRECTORY, INSTALLED, Locator
from chroma_lint.python.semantics.module_bodies import pieces
from chroma_lint.python.semantics.objects import AttributeTable, External
from chroma_lint.system import machine

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

Result = TypeVar("Result")
MAX_NESTED_RUNS = 3
"""How often a module that has itself run again is followed."""
_NAMESPACE = Marker("NAMESPACE")
"""The slot that marks a package without an `__init__.py`."""


class Imports(Locator):
    def __init__(self, py: Python) -> None:
        super().__init__(py)
        self.modules = ModuleTable(lambda: self.observer, self._when_absent)
        self.meta_path = SearchPath(py.process, Items((INSTALLED,)))
        self._running: list[str] = []
        self._third_party_imports = 0

    def _when_absent(self, name: str) -> Value:
        """Code looks into `sys.modules` for what a skipped call or another test may have loaded."""
        paths = self.py.process.codebase.shared(files_by_dotted_name).get(name, ())
        journal.notes.update(map(Sought, paths))
        for skip in self.it.skipped.values():
            if any(skip.footprint.has(Kind.LOADS, path) for path in paths):
                return join([MISSING, Unknown(skip.cause, doubtful=True, truth=True)], skip.cause)
        return MISSING

    def statement(self, spelt: str, member: str | None) -> Value:
        if self.it.frame.module.is_model:
            library = self._external(spelt)
            return library if member is None else self.py.library.original(library, member)
        hook = self.py.builtins.module.slots.get("__import__")
        name = self.absolute(spelt, self.it.frame.module.slots.get("__package__", NONE))
        if hook is not None and not spelt.startswith("."):
            listed = self.py.tuple(Const(member or "*"))
            module = self.it.apply(hook, Const(name), NONE, NONE, listed, Const(0))
        else:
            module = self.load(name)
        self.observer.imported(name, module)
        self._note_if_ours(name, module)
        return module if member is None else self.it.each(module, lambda option: self.member(option, name, member))

    def absolute(self, spelt: str, package: Value) -> str:
        name = spelt.lstrip(".")
        if name == spelt:
            return name
        parts = (string(package) or "").split(".")
        kept = parts[: len(parts) - (len(spelt) - len(name) - 1)]
        if not kept or not kept[0]:
            # Outside any package it is still a neighbouring file that is meant.
            directory = posixpath.normpath(
                posixpath.join(self.it.frame.module.path, *[".."] * (len(spelt) - len(name)))
            )
            kept = [BY_DIRECTORY + directory.replace(".", "")]
        return ".".join([*kept, name] if name else kept)

    def load(self, name: str) -> Value:
        found = current(self.modules.slots.get(name, MISSING))
        is_undecided = type(found) is Choice and MISSING in found.options and name not in self.modules.evicted.slots
        if is_undecided and isinstance(found, Choice) and any(map(is_on_disk, found.options)):
            # A module that ran on some path isn't run again: two copies of it would only blur each other.
            narrow(self.it, found, present(found))
            found = current(found)
        self.modules.read.add(name)
        return self.it.each(
            found, lambda option: self._load_new(name) if option is MISSING else self._known(name, option)
        )

    def load_computed(self, name: Value, package: Value = NONE) -> Value:
        """`importlib.import_module`."""

        def load_one(option: Value) -> Value:
            if (known := string(self.it.to_text(option))) is not None:
                module = self.load(absolute := self.absolute(known, package))
                self.observer.imported(absolute, module)
                self._note_if_ours(absolute, module)
                return module
            prefix = machine.known_start(option)
            parent = self.absolute(prefix, package).rpartition(".")[0] if prefix.strip(".") else string(package)
            return self._load_any(parent if prefix else None, option)

        return self.it.each(name, load_one)

    def _load_any(self, parent: str | None, name: Value) -> Value:
        self.py.may_fail("ModuleNotFoundError")
        owner = self.load(parent) if parent else MISSING
        if isinstance(owner, External):
            return self.py.data(name)
        directories = tuple(f"{directory}/" for directory in self._directories(owner)) if parent else ("",)
        inside = (path for path in self.py.process.codebase.sources("python") if path.startswith(directories))
        targets = self.it.reach.within(path for path in inside if parent or self._is_importable(path))
        targets |= 0 if parent else self.py.sites_in_settings
        remedy = "Spell out the modules that may be loaded, for instance in a dict."
        return self.it.give_up("a module is imported by a name that isn't known", targets, remedy)

    def load_any_file(self, path: Value) -> Value:
        """A module that is loaded from a path which is known at most in part."""
        sources = self.py.process.codebase.sources("python")
        fitting = (
            each
            for each in sources
            if strings.equals(self.py.process.resolve(path), Const(machine.absolute(each))) is not FALSE
        )
        targets = self.it.reach.within(fitting)
        return self.it.give_up("a module is loaded from a path that isn't known", targets, "Spell the path out.")

    def child(self, holder: Value, name: str, last: str) -> Value:
        """One step of a dotted name: a submodule if there is one, else an attribute."""
        if isinstance(holder, Module) and (name in self.modules.slots or self.find_in(self._directories(holder), last)):
            return self.load(name)
        is_replaced = isinstance(holder, External) and not isinstance(self.modules.slots.get(name, holder), External)
        return self.load(name) if is_replaced else self.it.get_attribute(holder, last)

    def is_always_installed(self, name: str) -> bool:
        return is_standard(name) or name in self.modules.slots

    def made_up_on_import(self, name: str) -> Value:
        """The stand-in or finder's module that importing the name would give, or MISSING."""
        location = None if "." in name else self.locate(name)
        entry = None if location is None else self.in_force("path", self.path).entry_for(location, self._in_project)
        if location is not None and entry is not None and self.observer.is_stand_in(name, location):
            return self.load(name)
        return self.from_finders(name) or MISSING

    def dunder_import(self, arguments: Arguments) -> Value:
        def load_one(name: Value) -> Value:
            known = string(name)
            if known is not None and integer(arguments.get(4, "level", Const(0))):
                known = self.absolute("." + known, self.it.frame.module.slots.get("__package__", NONE))
            module = self.load_computed(name if known is None else Const(known))
            has_members = self.it.truth(members := arguments.get(3, "fromlist", FALSE))
            for member in contents(members) if has_members and isinstance(module, Module) and known else ():
                if string(member) is None or self.locate_runnable(f"{known}.{string(member)}", as_main=False):
                    self.load_computed(strings.concatenate(self.it, [Const(f"{known}."), member]))
            return module if known is None or has_members or "." not in known else self.load(known.partition(".")[0])

        return self.it.each(arguments.get(0, "name"), load_one)

    def _known(self, name: str, module: Value) -> Value:
        if not is_none(module):
            return module
        self.observer.barred(name)
        return self._not_found(name)

    def _not_found(self, name: str) -> Value:
        return self.py.fail("ModuleNotFoundError", f"the module {name} can't be imported", certain=True, lost=True)

    def _load_new(self, name: str) -> Value:
        parent_name, _, last = name.rpartition(".")
        if not parent_name:
            return self.from_finders(name) or self._load_top(name)
        with self.looking_for(self._wanted if self._wanted.startswith(name) else name):
            parent = self.load(parent_name)
        if not may_be_missing(current(self.modules.slots.get(name, MISSING))):
            return self.load(name)
        return self.from_finders(name) or self.it.each(parent, lambda option: self._load_child(option, name, last))

    def _load_child(self, parent: Value, name: str, last: str) -> Value:
        if isinstance(parent, External):
            return self._register(name, self._external(f"{parent.name}.{last}"))
        if isinstance(parent, Unknown):
            return parent.derived()
        location = self.finder.aliased(name) or self.find_in(self._directories(parent), last)
        if location is not None:
            module = self.run(name, location)
            self.it.set_attribute(parent, last, module)
            return module
        if _has_file(parent):
            return self._missing(name, [f"{directory}/{last}.py" for directory in self._directories(parent)])
        if isinstance(parent, Module) and _NAMESPACE in parent.slots:
            candidates = [f"{directory}/{last}.py" for directory in self._directories(parent)]
            is_ours = any(map(self.py.process.codebase.project.is_ignored, candidates))
            return self._missing(name, candidates) if is_ours else self._third_party(name)
        self.observer.blocked(name, parent)
        return self._not_found(name)

    def _load_top(self, name: str) -> Value:
        location = self.locate(name)
        entries = self._rebound_path() or self.path.items
        if location is None and (written := written_code.load_named(self.py, name, entries.all())):
            return written
        if location is None:
            candidates = [posixpath.join(directory, f"{name}.py") for directory in self._search_directories()]
            if not is_standard(name) and (written := written_code.load_generated(self.py, candidates)):
                return written
            ignored = list(filter(self.py.process.codebase.project.is_ignored, candidates))
            is_ours = ignored and not is_standard(name) and name not in self.py.library.packages
            return self._missing(name, ignored) if is_ours else self._third_party(name)
        path_in_force = self.in_force("path", self.path)
        entry = path_in_force.entry_for(location, self._in_project)
        if entry is None and location.file is not None:
            self._note_rivals(name, location.file, entries)
        if entry is None or not self.observer.is_stand_in(name, location):
            return self.run(name, location)

        def stand_in() -> Value:
            module = self.run(name, location)
            self.observer.served(name, module, entry)
            return module

        return self._before_or_after_installed(path_in_force, entry, name, stand_in)

    def _before_or_after_installed(
        self, entries: SearchPath, entry: Value, name: str, serve: Callable[[], Value]
    ) -> Value:
        listed = entries.items.all()
        if INSTALLED in listed and entry in listed and listed.index(entry) > listed.index(INSTALLED):
            return fork_values(self.it, [lambda: self._register(name, self._external(name)), serve])
        return serve()

    def from_finders(self, name: str) -> Value | None:
        """The module that one of the project's own `meta_path` finders supplies."""
        finders = self.in_force("meta_path", self.meta_path)
        for entry in finders.items.all():
            for finder in options(entry):
                if isinstance(finder, (Const, External, Unknown)) or finder in self.meta_path.asking:
                    continue
                self.meta_path.asking.add(finder)
                try:
                    module = self._ask_finder(finder, name)
                finally:
                    self.meta_path.asking.discard(finder)
                if self.it.truth(module):
                    self.observer.served(name, module, finder)
                    return self._before_or_after_installed(finders, entry, name, partial(self._register, name, module))
        return None

    def _ask_finder(self, finder: Value, name: str) -> Value:
        return self.it.apply(self.py.library.value("importlib._serve"), finder, Const(name))

    def _external(self, name: str) -> External:
        module = self.py.library.external(name)
        module.is_imported = True
        return module

    def _third_party(self, name: str) -> Value:
        if not is_standard(name):
            self._third_party_imports += 1
            self.py.may_fail("ModuleNotFoundError")
        if name in self.modules.evicted.slots:
            self.py.library.load_again(self._external(name))
        return self._register(name, self._external(name))

    def _register(self, name: str, module: Value) -> Value:
        Table.store(self.modules, self.it, Const(name), module)
        return module

    def _missing(self, name: str, candidates: list[str]) -> Value:
        """A module of the project's own that has no file here."""
        if (written := written_code.load_generated(self.py, candidates)) is not None:
            return written
        ignored = next(filter(self.py.process.codebase.project.is_ignored, candidates), None)
        if ignored is None and self.py.is_handled(self.py.error("ModuleNotFoundError"), by_name=False):
            raise Raised(self.py.error("ModuleNotFoundError"))
        self.py.may_fail("ModuleNotFoundError")
        remedy = f'Map it to a committed template: module-aliases = {{ "{name}" = "path/to/template.py" }}.'
        reason = f"{ignored} is git-ignored" if ignored else f"the module {name} isn't in the project"
        return Unknown(Cause(reason, self.it.place(), remedy), doubtful=True, lost=ignored is None, truth=True)

    def create(self, name: str, location: Location) -> Module:
        module = Module(name, location.file or "", is_text=not (location.file or ".py").endswith(".py"))
        package = name if location.directory is not None else name.rpartition(".")[0]
        module.slots.update({"__name__": Const(name), "__package__": Const(package), "__doc__": self.py.data()})
        spec = module.slots["__spec__"] = self.it.unknown("a module's spec isn't modelled", truth=True)
        spec.attributes().slots.update({"name": Const(name), "parent": Const(package)})
        if location.file is not None:
            module.slots["__file__"] = Const(machine.absolute(location.file))
        else:
            module.slots[_NAMESPACE] = NONE
        if location.directory is not None:
            portions = [location.directory]
            if location.file is None and "." not in name:
                roots = (*self._search_directories(), *self.finder.roots_for(self.it.place().path))
                portions += [posixpath.join(root, name) for root in roots]
            module.slots["__path__"] = self.py.list(
                *(Const(machine.absolute(path)) for path in dict.fromkeys(portions))
            )
        return module

    def run(self, name: str, location: Location) -> Value:
        it, action = self.it, partial(self._counting, partial(self._run, name, location))
        # What the importer has skipped is no part of an import, which may be replayed for others.
        perhaps_loaded, it.perhaps_loaded = it.perhaps_loaded, {}
        with journal.page(carried_over=True) if perhaps_loaded else nullcontext():
            try:
                with it.load_order.loading(home := location.file or ""):
                    result, third_party = self.py.process.replays.run(
                        (name, location), home, action, it.load_order.changed
                    )
            finally:
                it.perhaps_loaded = perhaps_loaded
            if perhaps_loaded:
                it.note_imports({note.path for note in journal.notes if type(note) is Loaded})
        self._import_third_party(third_party)
        return result

    def _counting(self, action: Callable[[], Result]) -> tuple[Result, bool]:
        """Also gives whether the action imported a third-party package, for `_import_third_party`."""
        imports, doubt = self._third_party_imports, self.it.doubt
        with self.it.detached():
            self.it.doubt = doubt
            return action(), self._third_party_imports > imports

    def _import_third_party(self, does: bool) -> None:
        if does:
            self._third_party_imports += 1
            self.py.may_fail("ModuleNotFoundError")

    def _run(self, name: str, location: Location) -> Value:
        replays, home = self.py.process.replays, location.file or ""
        module = replays.run(("create", name, location), home, partial(self.create, name, location))
        self._register(name, module)
        try:
            self.execute(module)
        except Raised:
            self._register(name, MISSING)
            raise
        # While replays are on, the journal's page is this import's own.
        cells = (cell for cell in journal.writes if cell[0] is not self.modules.slots) if replays.is_on else ()
        journal.notes.update([SetByImport(cell, dict.get(*cell) or MISSING) for cell in cells])
        return or_else(self.modules.slots.get(name, MISSING), lambda: module)

    def execute(self, module: Module) -> None:
        if not module.path or self._running.count(module.path) >= MAX_NESTED_RUNS:
            return
        wanted, self._wanted = self._wanted, ""
        self._running.append(module.path)
        try:
            needs_third_party = self.run_body(module)
        finally:
            self._wanted = wanted
            self._running.pop()
        self._import_third_party(needs_third_party)

    def run_body(self, module: Module) -> bool:
        """Runs a file's statements in a module, and says whether they imported a third-party package."""
        it, codebase = self.it, self.py.process.codebase
        unit = codebase.unit(module.path)
        if unit is None:
            error = codebase.unreadable[module.path]
            it.outside.unreadable(module.path, error)
            unknown = it.give_up(f"{module.path} can't be analysed: {error.reason}", it.reach.at(module.path, 0))
            stars.add_sources(self.py, module, [unknown])
            return False
        if (changed := written_code.rewritten(self.py, module.path)) is not None:
            AttributeTable(module).open_up(it, changed)
            stars.add_sources(self.py, module, [changed])
            return False
        try:
            parts = pieces(unit.body.statements())
        except Unreadable:
            return self._run_piece(module, unit.body)
        replays, needs_third_party = self.py.process.replays, False
        # What `reload` writes is a change to the module, as if it came from outside.
        is_first_run = journal.maker is not None and journal.maker.home == module.path
        maker = journal.maker if journal.maker and is_first_run else Maker(f"{module.path}, run again")
        for statements, are_imports in parts:
            action = partial(self._run_piece, module, statements)
            with it.loading(module), journal.making(maker):
                needs_third_party |= (
                    action() if are_imports else replays.run((module, statements, maker.home), maker.home, action)
                )
        journal.notes.add(outcome_of(module))
        return needs_third_party

    def _run_piece(self, module: Module, body: ir.Body | ir.Statements) -> bool:
        it, position = self.it, self.it.heap.mark()
        try:
            return self._counting(lambda: activate(it, Frame(module, None, it.frame, position), body))[1]
        except OutOfFuel:
            it.heap.rewind(position)
            it.refuel(it.budget)
            stars.add_sources(self.py, module, [give_up_loading(it, module)])
            return True

    def member(self, module: Value, name: str, member: str) -> Value:
        def submodule() -> Value:
            full = f"{module.name if _has_file(module) and isinstance(module, Module) else name}.{member}"
            if full in self.modules.slots or self._directories(module):
                return self.load(full)
            if member in self.py.process.flags:
                return self.py.process.flag_as_name(member)
            # In a circle of imports the name is missing for real, not for want of a model.
            is_loading = isinstance(module, Module) and module.path in self._running
            return self.py.fail("ImportError", f"{name} has no {member}", certain=is_loading, lost=True)

        if (
            isinstance(module, Module)
            and member not in module.slots
            and self.find_in(self._directories(module), member)
        ):
            return submodule()
        found = self.py.lookup(module, member)
        return submodule() if found is MISSING else present(found)

    def missing_attribute(self, module: Module, name: str) -> Value:
        if _NAMESPACE in module.slots and not self.find_in(self._directories(module), name) and name[:2] != "__":
            # A directory that merely shares its name with an installed package.
            return self.py.library.attribute(self._external(module.name), name)
        return stars.find(self.py, module, name)


def is_on_disk(module: Value) -> bool:
    """A file of the project's, or a directory without an `__init__.py`."""
    return isinstance(module, Module) and (bool(module.path) or _NAMESPACE in module.slots)


def _has_file(module: Value) -> bool:
    return isinstance(module, Module) and bool(module.path)
