"""Which of the things that a run puts into the import system are stubs, and who put them there."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase

from chroma_lint.engine.keepers import ANYTHING, Keeper, within
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import origin_of
from chroma_lint.engine.values import MISSING, NONE, Bound, Function, Module, Unknown, Value, is_none, options, string
from chroma_lint.proof.stub_events import Stub
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.import_state import ImportObserver
from chroma_lint.python.semantics.importing import is_on_disk
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External, Instance
from chroma_lint.results import Place, Step, Trace
from chroma_lint.system import machine

_NAMED_FOR_STUBS = re.compile(r"(^|[/_.-])(test)?(stub|fake|mock|shim)(b?e?d|lib|module|package)?s?([/_.-]|$)")
_LIBRARY_OF_FAKES = re.compile("fake|mock|stub")
"""Such as fakeredis and mongomock. Any other under a second name, as pysqlite3 often is, is real."""
IN_UNKNOWN_TEXT = "the name is in a text that isn't known"
_UNNAMED = "%unnamed"


def is_named_for_stubs(path: str) -> bool:
    return bool(_NAMED_FOR_STUBS.search(path))


class StubRegistry(ImportObserver):
    def __init__(self, py: Python) -> None:
        self.py = py
        self.test_modules: Collection[str] = ()
        self.test_module = ""
        """The one that is being collected, or whose test is running."""
        self.admits: Callable[[Stub], bool] = lambda stub: True
        """A stub that isn't admitted is never installed, to show what the suite does without it."""
        self.handed_over: set[Function] = set()
        """The functions that a library may call."""
        self.own_functions: Collection[Value] = ()
        """What they leave behind is the running test's, wherever they are defined."""
        self._stubs: dict[tuple[str, Value], Stub] = {}
        self._names: set[str] = set()
        self._fallbacks: set[tuple[str, Value]] = set()
        """What the application made up and installed by itself."""
        self.importers: dict[Value, Trace] = {}
        """What has replaced `__import__` or `import_module`, each with the way there."""
        self.owner_of: Callable[[str], str] = lambda directory: ""
        """The first test module for which pytest puts a directory on `sys.path`. Empty if it does for all."""
        self.startup_file = ""
        """The `sitecustomize` that Python is running."""
        self._added_by: dict[Value, str] = {}
        """For each finder, importer or entry of `sys.path`, the test module that added it."""
        self._of_the_tests: dict[Value, str] = {}
        """Those that test code added, each with any `sitecustomize` that was running."""
        self._supplier: Value = MISSING
        """The finder or importer that is being asked."""
        py.imports.observer = self
        py.imports.path.note_added = py.imports.meta_path.note_added = self._note_added

    @property
    def ever_installed(self) -> Collection[Stub]:
        return self._stubs.values()

    def has_ever_stubbed(self, name: str) -> bool:
        return name in self._names

    def has_fallback(self, name: str) -> bool:
        return any(name == replaced for replaced, _ in self._fallbacks)

    def is_stub(self, module: Module) -> bool:
        return (module.name, module) in self._stubs

    def stub_in(self, name: str, module: Value) -> Stub | None:
        return self._stubs.get((name, NONE if is_none(module) else module))

    def first_stub(self, name: str, module: Value) -> Stub | None:
        if not module.is_open:
            return self.stub_in(name, module)
        return next(filter(None, (self.stub_in(name, option) for option in options(module))), None)

    def certain_stub(self, name: str) -> Stub | None:
        """The stub that `sys.modules` holds under the name, if it holds one on every path."""
        stubs = [self.stub_in(name, each) for each in options(self.py.imports.modules.slots.get(name, MISSING))]
        return stubs[0] if all(stubs) else None

    def installed(self) -> list[Stub]:
        """The stubs that are in `sys.modules` now, on any path."""
        slots = self.py.imports.modules.slots
        names = sorted(name for name in self._names if name in slots)
        return [stub for name in names if (stub := self.first_stub(name, slots[name]))]

    def unnamed(self, name: str) -> list[Stub]:
        """The stubs whose names aren't known, and may be this one."""
        stubs = (key[1] for key in self.py.imports.modules.slots if isinstance(key, tuple))
        return [stub for stub in stubs if fnmatchcase(name, stub.name)]

    def written(self, name: Value, module: Value) -> bool:
        spelt = spell(name)
        made_up = [option for option in options(module) if self._is_made_up(spelt, option)]
        # Putting back what was there is no new stub.
        new = [each for each in made_up if self.stub_in(spelt, each) is None and (spelt, each) not in self._fallbacks]
        if (
            is_none(module)
            and string(name) is not None
            and not is_none(self.py.imports.modules.slots.get(spelt, MISSING))
        ):
            new = [NONE]
        if not new or not self._is_run_by_test_code():
            self._fallbacks.update((spelt, each) for each in new)
            return True
        trace = self.py.it.trace(f"puts a stub of {spelt} into sys.modules")
        it, place = self.py.it, self._place_to_edit(name, trace)
        is_guessed = it.doubt is not None and any(frame.function in self.handed_over for frame in it.frames())
        old = self.certain_stub(spelt)
        is_renewed = old is not None and not old.test_module and old.place == place
        stub = Stub(
            spelt,
            place,
            trace,
            "" if is_renewed else self._writer(),
            self._loading(),
            is_guessed=is_guessed,
            is_in_text=isinstance(name, Unknown) and name.cause.reason == IN_UNKNOWN_TEXT,
            startup_file=self.startup_file,
            replaces_shared=old is not None and (old.replaces_shared or not old.test_module),
            may_be_alias=all(self._may_be_alias(spelt, each) for each in new),
            is_interchangeable=old is not None and self._is_interchangeable(old, module),
        )
        if not self.admits(stub):
            return False
        self._stubs.update({(spelt, option): stub for option in new})
        self._names.add(spelt)
        if string(name) is None:
            self.py.it.heap.write(self.py.imports.modules, (_UNNAMED, stub), NONE)
        return True

    def _is_interchangeable(self, old: Stub, module: Value) -> bool:
        loaded = self.py.imports.modules.slots
        former = loaded[old.name]
        if not (old.is_interchangeable or (old.on_import_of and not old.test_module)):
            return False
        if not (isinstance(former, Mock) and isinstance(module, Mock) and former.type_names == module.type_names):
            return False
        variables = (held for each in loaded.values() if isinstance(each, Module) for held in each.slots.values())
        return former.is_blank and module.is_blank and former not in within(self.py.it, variables)

    def _is_made_up(self, name: str, module: Value) -> bool:
        if isinstance(module, Module) and is_on_disk(module):
            path = module.path.removesuffix(".py").removesuffix("/__init__")
            beyond_name = f"/{path}".removesuffix("/" + name.replace(".", "/"))
            is_imitation = self.py.process.is_test_code(module.path) and not path.endswith(name.rpartition(".")[2])
            return is_imitation or is_named_for_stubs(beyond_name)
        if isinstance(module, External):
            package = module.name.partition(".")[0]
            is_of_fakes = _LIBRARY_OF_FAKES.search(package) is not None and not _LIBRARY_OF_FAKES.search(name)
            return is_of_fakes or module.name.startswith("unittest.mock.sentinel.")
        if isinstance(module, Unknown):  # An object from a library of fakes.
            return isinstance(module.keeper, Keeper) and module.keeper.conduct is ANYTHING and not module.lost
        return isinstance(module, (Mock, Module, Instance, Class, Function))

    def _may_be_alias(self, name: str, module: Value) -> bool:
        is_file = isinstance(module, Module) and is_on_disk(module) and not is_named_for_stubs(module.path)
        return (is_file or isinstance(module, Unknown)) and name.partition(".")[0] not in self._dependencies()

    def _dependencies(self) -> frozenset[str]:
        return self.py.imports.finder.dependencies | self.py.process.codebase.shared(PythonPlugin).packages

    def _is_run_by_test_code(self) -> bool:
        for frame in self.py.it.frames():
            if self.py.process.is_test_code(frame.module.path):
                return True
            if frame.function is None:
                break
        return bool(self.startup_file)

    def _writer(self) -> str:
        """The test module that is at work. Empty for the suite's own set-up."""
        frames = list(self.py.it.frames())
        if not frames or self._supplier in self._added_by:
            return self._added_by.get(self._supplier, "")
        is_inherited = frames[-1].function is not None and frames[-1].function.home is not None
        is_inherited = is_inherited and self.py.it.entry.is_test and not frames[-1].module.path.endswith("conftest.py")
        is_own = frames[-1].module.path in self.test_modules or frames[-1].function in self.own_functions
        return self.test_module if is_own or is_inherited else ""

    def _loading(self) -> str:
        frames = list(self.py.it.frames())
        loading = (frame.module.path for frame in frames if frame.function is None)
        return next(loading, "" if self.py.it.entry.is_test else frames[-1].module.path)

    def _place_to_edit(self, name: Value, trace: Trace) -> Place:
        """The statement that spells out the name, if it is on the way to the write; else the write."""
        origin, write = origin_of([name]), trace[-1].place
        if origin is not None and self.py.process.is_test_code(origin.path):
            for frame in self.py.it.frames():
                if frame.module.path == origin.path and origin.line in (frame.node.line, frame.statement.line):
                    return next(
                        (step.place for step in reversed(trace) if step.place[:2] == (origin.path, frame.node.line)),
                        write,
                    )
        return write

    def _note_added(self, entry: Value) -> None:
        self._added_by[entry] = self._writer()
        if self._is_run_by_test_code():
            self._of_the_tests[entry] = self.startup_file

    def note_importer(self, importer: Value, name: str) -> None:
        """Once, since one may also be put back."""
        if isinstance(importer, (Function, Bound, Instance, Mock)) and importer not in self.importers:
            self.importers[importer] = self.py.it.trace(f"replaces {name}")
            self._note_added(importer)

    def is_the_tests(self, supplier: Value) -> bool:
        return supplier in self._of_the_tests

    def trace_of(self, supplier: Value) -> Trace | None:
        """To where a finder, an importer or an entry of `sys.path` was added. Empty if pytest added it."""
        imports = self.py.imports
        return imports.path.added.get(supplier, imports.meta_path.added.get(supplier, self.importers.get(supplier)))

    @contextmanager
    def acting_for(self, supplier: Value) -> Iterator[None]:
        """What it writes belongs to whoever added it, not to the importing test."""
        outer, self._supplier = self._supplier, supplier
        try:
            yield
        finally:
            self._supplier = outer

    def is_stand_in(self, name: str, location: Location) -> bool:
        path = location.directory or location.file or ""
        in_stub_directory = is_named_for_stubs(path.rpartition("/")[0].rpartition("/")[2])
        return in_stub_directory or (name.lower() in self._dependencies() and self.py.process.is_test_code(path))

    def served(self, name: str, module: Value, entry: Value) -> None:
        if entry in self.importers and not self.is_the_tests(entry):
            return
        if entry in self.py.imports.path.added or self._is_made_up(name, module):
            self._register(module, self._supplied(name, entry, module.path if isinstance(module, Module) else ""))

    def offered_by(self, name: str, entry: Value, path: str) -> Stub | None:
        """The stand-in in that file, which nothing has imported yet."""
        return self._register(entry, self._supplied(name, entry, path))

    def barred_by(self, name: str, supplier: Value) -> Stub | None:
        """A finder or an importer that raises ImportError is a stub, as None in `sys.modules` is."""
        return self._register(supplier, self._supplied(name, supplier)) if self.is_the_tests(supplier) else None

    def refused(self, stub: Stub) -> None:
        """An import fails because of such a stub."""

    def _supplied(self, name: str, supplier: Value, path: str = "") -> Stub | None:
        trace, writer, directory = self.trace_of(supplier), self._added_by.get(supplier, ""), None
        if trace == () and path:
            trace = (Step(Place(path, 1), f"pytest puts the directory of this {name} on sys.path"),)
            root = machine.in_project(string(supplier) or "")
            if root is not None and name.lower() in self._dependencies() and (writer := self.owner_of(root)):
                directory = root
        if not trace:
            return None
        startup_file = self._of_the_tests.get(supplier, "")
        return Stub(
            name, trace[-1].place, trace, writer, is_entry=False, directory=directory, startup_file=startup_file
        )

    def _register(self, value: Value, stub: Stub | None) -> Stub | None:
        if stub is not None:
            self._names.add(stub.name)
            self._stubs[stub.name, value] = stub
        return stub

    def served_below(self, name: str, module: Value, package: Value) -> None:
        """A file of a stand-in is part of it."""
        if is_on_disk(package) and (stub := self.stub_in(name.rpartition(".")[0], package)):
            self._names.add(name)
            self._stubs[name, module] = stub

    def is_admitted(self, name: str, module: Value) -> bool:
        stub = self.first_stub(name, module)
        return stub is None or self.admits(stub)
