"""One pytest process: its plugins, conftests and hooks, and the loading of test modules."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial, reduce
from operator import or_

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.journal import BOOKKEEPING, Maker, journal
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Const,
    Items,
    Module,
    Native,
    Obj,
    Text,
    Value,
    options,
    string,
)
from chroma_lint.proof.driver import Driver, Ending
from chroma_lint.proof.reach import SITES
from chroma_lint.python.libraries.stubs import StubWatch
from chroma_lint.python.runners.children import run_as_main
from chroma_lint.python.runners.collecting import HOOKS_OF_A_TEST, Collector, Test
from chroma_lint.python.runners.discovery import Discovery, Suite, packages_above
from chroma_lint.python.runners.fixtures import Lifetimes
from chroma_lint.python.runners.hooks import Hooks
from chroma_lint.python.runners.interpreter import add_to_path, import_file, start_python
from chroma_lint.python.runners.plugins import installed_plugins
from chroma_lint.python.runners.startup import start_runner
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.results import Place, Step
from chroma_lint.system import machine

_STARTING_HOOKS = (
    *("pytest_addoption", "pytest_cmdline_main", "pytest_configure", "pytest_sessionstart", "pytest_report_header"),
    "pytest_collection",
)
_COLLECTION_HOOKS = ("pytest_collection_modifyitems", "pytest_collection_finish", "pytest_runtestloop")
_FINAL_HOOKS = ("pytest_sessionfinish", "pytest_terminal_summary", "pytest_unconfigure")
_PLACED_HOOKS = {
    *(*_STARTING_HOOKS, *_COLLECTION_HOOKS, *_FINAL_HOOKS, "pytest_load_initial_conftests", "pytest_generate_tests"),
    *HOOKS_OF_A_TEST,
}
"""Any other hook is called once, after the tests."""


class Session:
    def __init__(self, driver: Driver, suite: Suite, discovery: Discovery, py: Python | None = None) -> None:
        self.driver, self.suite, self.discovery = driver, suite, discovery
        self.config, self.reach = suite.config, driver.run.reach
        self.py = py = py or start_python(driver)
        self.it = py.it
        with journal.making(Maker(BOOKKEEPING)):
            self.stubs = StubWatch(py)
            self.lifetimes = Lifetimes(py)
            self.hooks = Hooks(py)
            self._conftests = Obj()
            self._outer_packages = Obj()
            self._at_exit = py.at_exit = Seq("list", Items())
            self._plugins = Seq("list", Items())
        self.current_test = Text((self.it.unknown("it is the name of the running test"), " (call)"))
        """One value for all, so that what reads the whole environment can be replayed."""
        self.stubs.skips_stubs = self.config.isolates
        self.collector = Collector(py, self.reach, self.config, self.hooks)

    def start_afresh(self) -> None:
        """For another job, in which the same modules may hold other things."""
        self.collector = Collector(self.py, self.reach, self.config, self.hooks)
        self.hooks.forget_holders()
        self.stubs.events.clear()
        self.py.overtaking.start_afresh()

    def start(self) -> bool:
        """Everything up to the first conftest. False if the run ends there."""
        entry = self.config.path or self.suite.modules[0]
        return self._step(entry, "pytest starts", self.reach.within(self.suite.conftests), self._start).raised is None

    def _start(self) -> None:
        py, config = self.py, self.config
        start_runner(py, config)
        described = (machine.absolute(config.directory), config.options, config.given_options)
        self.hooks.config = py.it.apply(
            py.library.value("pytest.Config"), *map(from_host, described), Native("register", self._register)
        )
        named = (string(py.process.environment.peek("PYTEST_PLUGINS")) or "").split(",")
        for name in (*config.arguments("-p"), *installed_plugins(py.process.codebase, config), *named):
            if name and not name.startswith("no:"):
                self._add_plugin(py.imports.load(name))
        for name in config.modules_of_warnings:
            if py.imports.locate_runnable(name, as_main=False) is not None:
                py.imports.load(name)

    def _register(self, arguments: Arguments) -> Value:
        plugin = arguments.get(0, "plugin")
        self._add_plugin(self.py.imports.load_computed(plugin) if string(plugin) else plugin)
        self.hooks.register(plugin)
        return NONE

    def _add_plugin(self, loaded: Value) -> None:
        for module in options(loaded):
            if isinstance(module, Module) and module not in self._plugins.items.known:
                self._plugins.extend(self.it, Items((module,)))
                self._load_plugins_of(module)
                if "pytest_load_initial_conftests" in module.slots:
                    self.hooks.call([module], "pytest_addoption")
                    self.hooks.call([module], "pytest_load_initial_conftests")

    def _load_plugins_of(self, module: Module) -> None:
        for listed in options(module.slots.get("pytest_plugins", MISSING)):
            for name in () if listed is MISSING else [listed] if string(listed) else self.it.iterate(listed).all():
                self._add_plugin(self.py.imports.load_computed(name))

    @property
    def plugins(self) -> list[Module]:
        return [each for entry in self._plugins.items.all() for each in options(entry) if isinstance(each, Module)]

    def begin(self, conftests: Sequence[str]) -> bool:
        """Loads the startup conftests, and configures them with the plugins. False if the run ends there."""
        if not all(self.load_conftest(path, configure=False) for path in conftests):
            return False
        return self.run_hooks([*self.plugins, *self._loaded(conftests)], _STARTING_HOOKS)

    def end_collection(self) -> bool:
        goes_on = self.run_hooks([*self.plugins, *self._loaded(self.suite.conftests)], _COLLECTION_HOOKS)
        if (overtaking := self.py.overtaking).has_work:
            overtaking.start_afresh()
            self._step(self.suite.modules[0], "the tests are collected", -1, overtaking.check, is_whole=False)
        return goes_on

    def finish(self) -> None:
        modules = [*self.plugins, *self._loaded(self.suite.conftests)]
        targets, entry = self.reach.within(module.path for module in modules), self.suite.modules[0]
        self._step(entry, "the last test ends", 0, partial(self.lifetimes.end, "session"), is_whole=False)
        others = {
            name
            for holder in (*modules, *self.hooks.objects)
            for name in self.hooks.names_in(holder).keys() - _PLACED_HOOKS
            if not isinstance(holder, Module) or self._hook_targets(holder, name) & SITES
        }
        self.run_hooks(modules, (*sorted(others), *_FINAL_HOOKS))
        self._step(entry, "pytest ends", targets, self._clean_up, is_whole=False)
        for handler in reversed(self._at_exit.items.all()):
            call = partial(self.it.apply, handler)
            self._step(entry, "the process exits", reach_of(handler), call, is_whole=False)

    @property
    def waiting_for_the_end(self) -> list[Value]:
        """The plugins and handlers that `finish` may call."""
        return [*self.plugins, *self.hooks.objects, *self._at_exit.items.all()]

    def _clean_up(self) -> None:
        self.it.apply(self.it.get_attribute(self.hooks.config, "_clean_up"))

    def _hook_targets(self, module: Module, name: str) -> int:
        return reduce(or_, map(self.collector.targets_of_call, self.hooks.implementations([module], name)), 0)

    def load_conftest(self, path: str, *, configure: bool = True) -> bool:
        def load() -> None:
            for module in self._import(path):
                self.it.heap.write(self._conftests, path, module)
                self._load_plugins_of(module)

        if path in self._conftests.slots:
            return True
        if self._load(path, load).raised is not None:
            return False
        return not configure or self.run_hooks(self._loaded([path]), ("pytest_addoption", "pytest_configure"))

    def hooks_for(self, path: str) -> list[Module]:
        """The plugins and the loaded conftests that apply to a file."""
        return [*self.plugins, *self._loaded(self.discovery.conftests_of(path, self.config))]

    def _loaded(self, conftests: Sequence[str]) -> list[Module]:
        return [module for path in conftests if isinstance(module := self._conftests.slots.get(path), Module)]

    def _import(self, path: str) -> list[Module]:
        mode = next(iter(self.config.arguments("--import-mode")), "prepend")
        if mode != "importlib":
            add_to_path(self.py, self.py.imports.finder.package_name(path)[0], first=mode != "append")
        elif not self.driver.run.codebase.is_file(posixpath.join(posixpath.dirname(path), "__init__.py")):
            self.import_outer_packages(path)
        return [each for each in options(import_file(self.py, path)) if isinstance(each, Module)]

    def import_outer_packages(self, path: str) -> None:
        """pytest imports every package above a test, also across a directory that is none."""
        for package in self._packages_above(path):
            if package not in self._outer_packages.slots:
                self.it.heap.write(self._outer_packages, package, NONE)
                self._import(package)

    def _packages_above(self, path: str) -> list[str]:
        root = self.py.imports.finder.package_name(path)[0]
        return packages_above(self.driver.run.codebase, root, self.config.directory)

    def _load(self, path: str, action: Callable[[], object]) -> Ending:
        self.stubs.loading = path
        ending = self.driver.step(path, (), self.reach.at(path), action)
        if self.is_skip(ending):
            self.stubs.settle((path,), skipped=True)
        return ending

    def is_skip(self, ending: Ending) -> bool:
        raised = options(ending.raised) if ending.raised is not None else ()
        return any(isinstance(each, Instance) and each.cls.name == "SkipTest" for each in raised)

    def _step(
        self, path: str, note: str, targets: int, action: Callable[[], object], *, is_whole: bool = True
    ) -> Ending:
        return self.driver.step(path, (Step(Place(path, 1), note),), targets, action, is_whole=is_whole)

    def run_hooks(self, modules: Sequence[Module], names: Sequence[str]) -> bool:
        """False if one of them ends the run."""
        for name in names:
            objects = () if name in ("pytest_addoption", "pytest_configure") else self.hooks.objects
            for holder in reversed([*modules, *objects]):
                if name in self.hooks.names_in(holder):
                    path = (
                        holder.path if isinstance(holder, Module) else (self.suite.conftests or self.suite.modules)[0]
                    )
                    self.stubs.loading = path
                    # These two hold the tests inside their wrappers.
                    is_open = name in ("pytest_cmdline_main", "pytest_runtestloop")
                    action = partial(self._hold_open if is_open else self.hooks.call, [holder], name)
                    ending = self.driver.step(path, (), self.reach.at(path), action)
                    if ending.raised is not None:
                        return False
        return True

    def _hold_open(self, holders: Sequence[Obj], name: str) -> None:
        self.lifetimes.add_finalizer("session", partial(self.hooks.resume, self.hooks.start(holders, name)))

    def is_ignored(self, path: str) -> bool:
        """Whether a conftest's `collect_ignore` or hook certainly leaves the file out."""
        for conftest in self._loaded(self.discovery.conftests_of(path, self.config)):
            if "pytest_ignore_collect" in conftest.slots and self._hook_ignores(conftest, path):
                return True
            for name in ("collect_ignore", "collect_ignore_glob"):
                listed = conftest.slots.get(name)
                for entry in filter(None, map(string, listed.items.known if isinstance(listed, Seq) else ())):
                    pattern = posixpath.normpath(posixpath.join(posixpath.dirname(conftest.path), entry))
                    if fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*"):
                        return True
        return False

    def _hook_ignores(self, conftest: Module, path: str) -> bool:
        answers: list[Value] = []

        def ask() -> None:
            file = self.it.apply(self.py.library.value("pathlib.Path"), Const(machine.absolute(path)))
            answers.extend(self.hooks.call([conftest], "pytest_ignore_collect", collection_path=file, path=file))

        with self.driver.apart():
            waiting = self.stubs.waiting()
            self.driver.step(conftest.path, (), 0, ask, is_whole=False)
            if path not in self.suite.conftests and not any(map(self.it.truth, answers)):
                self.stubs.note_collected(waiting)
            return any(self.it.truth(each) and self.stubs.holds_everywhere(each) for each in answers)

    def collect(self, path: str) -> list[Test]:
        """Imports a test module, whose conftests are loaded."""
        tests: list[Test] = []

        def load() -> None:
            for module in self._import(path):
                self._load_plugins_of(module)
                tests.extend(
                    self.collector.tests_in(module, self.hooks_for(module.path), self._packages_above(module.path))
                )
                if "pytest_bdd" in self.driver.run.codebase.scan(path).imports:
                    self.collector.give_up_steps(module, self.hooks_for(module.path))
            if not tests and posixpath.basename(path) in ("test.py", "tests.py"):
                run_as_main(self.py, Location(path, None), "")

        self._load(path, load)
        return tests
