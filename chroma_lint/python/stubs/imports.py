"""The import system of a run for stubs: most files only import, and the packages may all be installed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Protocol

from chroma_lint.engine.calls import activate
from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.values import MISSING, NONE, Cause, Const, Module, Obj, Unknown, Value, current, string
from chroma_lint.proof.stub_events import Stub
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.import_state import SearchPath
from chroma_lint.python.semantics.importing import Imports
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import External
from chroma_lint.python.stubs.brought_along import always_loaded_by
from chroma_lint.python.stubs.imports_only import ImportsOnly
from chroma_lint.python.stubs.suppliers import Suppliers
from chroma_lint.results import Place
from chroma_lint.system import machine, temporary

_SET_BY_PYTHON = frozenset({"__name__", "__path__", "__file__", "__package__", "__spec__"})


class Watch(Protocol):
    def abridged(self, module: Module) -> ImportsOnly | None:
        """A file is about to run. Anything given here runs in its place."""

    def resumed(self, module: Module, error: Value) -> ImportsOnly | None:
        """A file has failed. Anything given here runs next, as if it hadn't."""

    def lacks(self, name: str, member: str) -> None:
        """`from name import member` finds that a stub has no such member."""

    def passed_over_a_missing_file(self) -> None:
        """The run goes on, although the import would fail."""

    def still_on_its_package(self, module: Module) -> None:
        """`from package import module` gives one that is no longer in `sys.modules`."""

    @property
    def suppliers(self) -> Suppliers: ...
    def stub_in(self, name: str, module: Value) -> Stub | None: ...
    def served_below(self, name: str, module: Value, package: Value) -> None: ...
    def certain_stub(self, name: str) -> Stub | None: ...
    def is_admitted(self, name: str, module: Value) -> bool: ...


class AbridgedImports(Imports):
    """Any third-party package may be missing."""

    def __init__(self, py: Python, watch: Watch) -> None:
        super().__init__(py)
        self.watch = watch
        self._is_tried = False
        """Whether one of the imports that are under way is prepared to fail."""

    def run(self, name: str, location: Location) -> Value:
        was_tried = self._is_tried
        self._is_tried |= bool(self.it.catchers) and self.py.is_handled(self.py.error("ImportError"), by_name=False)
        try:
            return super().run(name, location)
        finally:
            self._is_tried = was_tried

    def run_body(self, module: Module) -> bool:
        reduced = self.watch.abridged(module)
        if reduced is None:
            try:
                return super().run_body(module)
            except Raised as error:
                if (reduced := self.watch.resumed(module, error.value)) is None:
                    raise
        it, doubt, before = self.it, self.it.doubt, self._third_party_imports
        cause = Cause("nothing in this file bears on stubs", Place(module.path, 1))
        with it.detached():
            it.doubt = doubt
            for names, imports in reduced:
                for name in (name for name in names if name not in _SET_BY_PYTHON):
                    it.heap.write(module, name, Unknown(cause, doubtful=True))
                if imports:
                    activate(it, Frame(module, None, it.frame, len(it.heap.trail)), tuple(imports))
        return self._third_party_imports > before

    def member(self, module: Value, name: str, member: str) -> Value:
        """A submodule that comes this way is imported too."""
        full = f"{name}.{member}"
        is_plain = self.watch.stub_in(name, module) and full not in self.modules.slots and not self._directories(module)
        if is_plain and self.py.lookup(module, member) is MISSING:
            self.watch.lacks(name, member)
        if self._is_tried and self._has_yet_to_bind(module, member):
            raise Raised(self.py.error("ImportError"))
        is_stubbed = isinstance(module, External) and self.watch.certain_stub(full) is not None
        found = self.load(full) if is_stubbed else super().member(module, name, member)
        if module in self.it.influenced and isinstance(found, Obj):
            self.it.influenced[found] = self.it.influenced[module]
        if found is current(self.modules.slots.get(full, MISSING)):
            self.observer.imported(full, found)
        elif isinstance(found, Module) and found.name == full:
            self.watch.still_on_its_package(found)
        return found

    def load_computed(self, name: Value, package: Value = NONE) -> Value:
        return self.watch.suppliers.pass_on(partial(super().load_computed, name, package))

    def _ask_finder(self, finder: Value, name: str) -> Value:
        module = self.watch.suppliers.ask(finder, name, partial(super()._ask_finder, finder, name))
        return NONE if module is MISSING else module

    def _load_top(self, name: str) -> Value:
        entries = self.in_force("path", self.path)
        is_dependency = name.lower() in self.finder.dependencies or name in self.py.library.packages
        entry = next((each for each in entries.items.all() if is_dependency and self._has_written(each, name)), None)
        if entry is None:
            return super()._load_top(name)

        def stand_in() -> Value:
            module = Mock()  # Its text isn't run, so it may have anything.
            module.slots["__spec__"] = self.it.unknown("it is the spec of a file that a test wrote", truth=True)
            self.observer.served(name, module, entry)
            return self._register(name, module)

        return self._before_or_after_installed(entries, entry, name, stand_in)

    def _load_child(self, parent: Value, name: str, last: str) -> Value:
        module = super()._load_child(parent, name, last)
        self.watch.served_below(name, module, parent)
        return module

    def _missing(self, name: str, candidates: list[str]) -> Value:
        module = super()._missing(name, candidates)
        if isinstance(module, Unknown) and module.lost:
            self.watch.passed_over_a_missing_file()
        return module

    def _has_written(self, entry: Value, name: str) -> bool:
        directory, files = string(entry) or "", self.py.process.files.slots
        paths = (f"{directory}/{name}.py", f"{directory}/{name}/__init__.py")
        return bool(temporary.root_of(directory)) and any(path in files for path in paths)

    def _has_yet_to_bind(self, module: Value, member: str) -> bool:
        """Whether an import has gone in a circle, and comes back too early."""
        if not isinstance(module, Module) or module.path not in self._running:
            return False
        is_submodule = self.find_in(self._directories(module), member) is not None
        return not is_submodule and self.py.lookup(module, member) is MISSING

    def _third_party(self, name: str) -> Value:
        return self._with_its_imports(name, super()._third_party(name))

    def _with_its_imports(self, name: str, module: Value) -> Value:
        for other in always_loaded_by(name):
            if other not in self.modules.slots and self.locate(other) is None:
                self._register(other, self._external(other))
        return module


class InstalledImports(AbridgedImports):
    """None is missing, or just one."""

    missing = ""

    def is_always_installed(self, name: str) -> bool:
        return name.partition(".")[0] != self.missing

    def _third_party(self, name: str) -> Value:
        if not self.is_always_installed(name):
            raise Raised(self.py.error("ModuleNotFoundError"))
        return self._with_its_imports(name, self._register(name, self._external(name)))

    def _before_or_after_installed(
        self, entries: SearchPath, entry: Value, name: str, serve: Callable[[], Value]
    ) -> Value:
        listed = entries.items.all()
        earlier = listed[: listed.index(entry)] if entry in listed and self.is_always_installed(name) else ()
        if any(type(each) is Const and string(each) == machine.INSTALLED for each in earlier):
            return self._third_party(name)
        module = serve()
        return module if self.watch.is_admitted(name, module) else self._third_party(name)
