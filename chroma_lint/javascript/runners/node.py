"""A Node process: the language, its library models, and the children that it starts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.heap import OF_LIBRARIES
from chroma_lint.engine.joins import present
from chroma_lint.engine.journal import journal
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Items,
    Native,
    Text,
    Unknown,
    Value,
    string,
)
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.index.task_files import TaskFiles
from chroma_lint.javascript.libraries import assertions, children, dotenv, registry, schemas
from chroma_lint.javascript.libraries.commands import (
    ENV_FILES,
    EVERY_VARIABLE,
    OTHER,
    PRELOADS,
    UNSET,
    Command,
    commands_in,
    preloads_in,
    with_shell_scripts,
)
from chroma_lint.javascript.libraries.mock_apis import Mocking
from chroma_lint.javascript.libraries.node_process import NODE
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.runners.launches import text_at
from chroma_lint.javascript.runners.skips import SKIPPED
from chroma_lint.javascript.semantics.code_in_text import CodeInText, files_behind_text, sites_in_text, targets_of_text
from chroma_lint.javascript.semantics.environment import MetaVariables, Variables
from chroma_lint.javascript.semantics.language import Semantics
from chroma_lint.javascript.semantics.objects import UNDEFINED, Object, base_of, is_undefined
from chroma_lint.javascript.semantics.resolution import Resolution, Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.proof.driver import Driver, Ending
from chroma_lint.proof.reach import DESTRUCTION, DESTRUCTION_BY_A_TEST, SITES
from chroma_lint.results import Place, Trace
from chroma_lint.system import files, machine
from chroma_lint.system.environment import Environment
from chroma_lint.system.file_commands import FileCommands

MAX_GENERATIONS = 3
_CONTAINERS = ("docker", "docker-compose", "podman")
_STARTS_CONTAINER = frozenset({"run", "up", "start", "exec"})
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]s(\s|$)")


class Node:
    def __init__(self, driver: Driver) -> None:
        with nullcontext() if driver.generation else journal.making(OF_LIBRARIES):
            self._start(driver)

    def _start(self, driver: Driver) -> None:
        self.driver = driver
        self.codebase = driver.process.codebase
        self.js = js = Semantics(driver.it, driver.process, registry.models())
        self.mocking = mocking = Mocking(js)
        self.has_vite_variables = False
        self.real_environment = driver.process.environment
        self.in_source_tests: dict[str, Value] = {}
        """`import.meta.vitest`, for the file that is being run."""
        self.packages: dict[str, Callable[[], Value]] = {
            **schemas.PACKAGES,
            "sinon": mocking.sinon,
            "rewire": mocking.rewire,
            "proxyquire": partial(mocking.injector, is_async=False),
            "esmock": partial(mocking.injector, is_async=True),
        }
        """Those whose exports are made in code."""
        self._made: dict[str, Value] = {}
        js.library.functions.update(children.models(self.spawn))
        js.modules.intercept, js.modules.candidates = self._intercept, self._candidates
        js.it.outside.behind_mocks = lambda: mocking.modules.targets() | js.library.behind_handlers()
        js.it.outside.mocks_imported_by = mocking.modules.imported_by
        js.branching.sought = self._sought
        js.modules.extend_meta = self._extend_meta
        js.modules.keeps_unused_imports = self.codebase.shared(Resolver).keeps_unused_imports
        self.codebase.shared(JavaScriptPlugin).install(js, mocking.modules, driver)

    def _sought(self) -> int:
        """To see what a test destroys through a client, it has to be followed to the client."""
        run = self.driver.run
        targets = run.reach.within(map(str, dict.keys(self.js.it.modules.slots)))
        return -1 if targets & run.unsettled & (DESTRUCTION | DESTRUCTION_BY_A_TEST) else run.unsettled

    def step(
        self,
        entry: str,
        trace: Trace,
        targets: int,
        action: Callable[[], object],
        *,
        in_test: bool = False,
        is_whole: bool = True,
        code: Sequence[Value] = (),
    ) -> Ending:
        """A step of a suite. Suites pass with the flag on, so always throwing then is put down to the analysis.

        `code` is all that the step calls, where that is known.
        """
        it, process = self.js.it, self.js.process

        def watched() -> None:
            try:
                with self.js.branching.entry(code if self.js.jobs.is_at_rest else ()):
                    action()
            except Raised as error:
                is_final = process.circumstances.any_environment or not process.read_ambient
                if process.circumstances.world == "flagged" and is_final and error.value is not SKIPPED:
                    place = trace[-1].place if trace else Place(entry.partition(" > ")[0], 1)
                    it.note_gap(Cause(f"{entry} seems always to throw", place), targets & SITES)
                raise

        return self.driver.step(entry, trace, targets, watched, in_test=in_test, is_whole=is_whole)

    def package(self, name: str) -> Value:
        if name not in self._made:
            with self.js.it.heap.timeless():
                self._made[name] = self.packages[name]()
        return self._made[name]

    def _intercept(self, resolution: Resolution) -> Value | None:
        mocked = self.mocking.modules.intercept(resolution)
        if mocked is not None or resolution.kind != "package":
            return mocked
        if resolution.name in dotenv.ON_IMPORT and resolution not in self.js.modules.registry.slots:
            self.js.it.heap.write(self.js.modules.registry, resolution, Const(True))
            self.js.apply(self.js.library.value(f"{posixpath.dirname(resolution.name)}.config"))
        if resolution.name == "config":
            it, start = self.js.it, f"{inside(machine.in_project(spell(self.js.process.directory)) or '', 'config')}/"
            scripts = [path for path in self.codebase.sources("javascript") if path.startswith(start)]
            it.note_gap(Cause(f"the package config loads the scripts in {start}", it.place()), it.reach.within(scripts))
        if resolution.name == "zx/globals":
            self.js.put(self.js.globals, "$", self.js.library.value("zx.$"))
        if resolution.name.startswith("chai/register-should"):
            assertions.add_should(self.js, Arguments())
        if self.js.it.catchers and self.codebase.shared(Resolver).may_be_absent(resolution.name):
            self.js.it.may_raise(LIBRARY_ERROR)
        return self.package(resolution.name) if resolution.name in self.packages else None

    def _candidates(self, specifier: Text, importer: str) -> Sequence[str] | None:
        spelt = repr(specifier).removeprefix("file://").partition("?")[0]
        if "/node_modules/" in spelt and (spelt.startswith("*") or machine.in_project(spelt) is None):
            return ()  # A package that is installed elsewhere.
        if spelt.startswith((".", "/")):
            pattern = machine.in_project(posixpath.join(machine.absolute(posixpath.dirname(importer)), spelt))
        elif spelt.startswith("*"):
            pattern = "*" + spelt.rpartition("*")[2].rpartition("..")[2]
        else:  # The start of a package's name, or of an alias.
            return () if self.js.modules.resolve(spelt.replace("*", "x"), importer).kind == "package" else None
        stem = re.sub(r"\.[cm]?[jt]sx?$", "", pattern or "*")
        if not stem.strip("*/") or "node_modules/" in stem:
            return None
        data = [path for path in self.codebase.project.files if path.endswith(".json")]
        patterns = (stem, f"{stem}.*", f"{stem}/index.*")
        sources = (*self.codebase.sources("javascript"), *data)
        lead = "/" if stem.startswith("*") else ""
        return [path for path in sources if any(fnmatchcase(lead + path, each) for each in patterns)]

    def _extend_meta(self, meta: Object, path: str) -> None:
        it = self.js.it
        reason = "import.meta.glob() isn't followed"
        if self.has_vite_variables:
            meta.slots["env"] = MetaVariables(self.js.process.environment)
        meta.slots["vitest"] = self.in_source_tests.get(path, UNDEFINED)
        meta.slots["glob"] = Native("glob", lambda _: it.give_up(reason, it.reach.at(path, it.place().line)))

    def preload(self, specifier: str, directory: str) -> Value:
        """Loads a module that a command line or a configuration names."""
        found = self.codebase.shared(Resolver).named(specifier, directory, self.js.modules.aliases)
        return self._intercept(found) or self.js.modules.load(found)

    def detach_environment(self) -> None:
        """From here on, `process.env` is a copy, as in Jest's sandbox."""
        self.real_environment = Environment(self.js.process)
        self.real_environment.update(self.js.it, self.js.process.environment)

    def apply_options(self, command: Command) -> None:
        """The variables that a command line sets."""
        process = self.js.process
        for name, text in command.variables.items():
            if name == EVERY_VARIABLE:
                process.environment.clear(self.js.it)
            else:
                process.environment.put(self.js.it, Const(name), MISSING if text == UNSET else Const(text))
        for file in reversed(command.values(*ENV_FILES)):
            dotenv.load(self.js, Const(file))

    def run_script(self, path: str, words: Sequence[Value], more: Value | None = None) -> Value:
        argv = self.js.array(Const(NODE), Const(machine.absolute(path)), *words)
        argv.replace(self.js.it, Items(argv.items.known, more))
        self.js.put(self.js.library.external("process"), "argv", argv)
        try:
            return self.js.modules.load_file(path, as_main=True)
        finally:
            self.js.settle()

    def spawn(self, child: children.Child) -> None:
        js, parent = self.js, self.driver
        directory = (
            js.process.directory
            if child.directory.is_absent
            else js.process.resolve(js.it.to_text(child.directory.value))
        )
        home = machine.in_project(string(directory) or "")
        packages = self.codebase.shared(Resolver).manifests.around(inside(home or "", "package.json"))
        line = f"node {child.line}" if _SCRIPT.match(child.line) else child.line
        scripts, read = packages[0].scripts if packages else {}, partial(text_at, self.codebase, home or "")
        for command in map(self._as_node, with_shell_scripts(commands_in(line, scripts), scripts, read)):
            if command.program != "node" or parent.generation >= MAX_GENERATIONS:
                self._leave_open(command, home or "")
                continue
            driver = Driver(parent.run, parent=parent)
            place, trace = js.it.place(), js.it.trace("starts a child process")
            action = partial(Node(driver)._run_as_child, self, child, command, directory)
            with driver.apart():
                driver.step(
                    js.it.entry.name, trace, js.it.reach.at(place.path, place.line), action, in_test=js.it.entry.is_test
                )
                written = dict(driver.process.files.slots)
            files.take_over(js.process, written)

    def _as_node(self, command: Command) -> Command:
        """A command that the project installs is its script."""
        packages = self.codebase.shared(Resolver).manifests.packages.values()
        installed = {name: file for package in packages for name, file in package.commands.items()}
        for index, word in enumerate(command.operands if command.program == OTHER else ()):
            if word in installed:
                operands = (machine.absolute(installed[word]), *command.operands[index + 1 :])
                return replace(command, program="node", operands=operands)
        return command

    def _leave_open(self, command: Command, home: str) -> None:
        """A program that isn't followed may run the scripts that it is handed, or that its own files name."""
        resolver, directory = self.codebase.shared(Resolver), inside(home, command.directory)
        found = (resolver.named(word, directory) for word in command.operands if _SCRIPT.match(word))
        paths, it = [each.name for each in found if each.kind == "source"], self.js.it
        words, tasks = command.operands if command.program == OTHER else (), self.codebase.shared(TaskFiles)
        for word in words[:1]:  # The program itself may be a script without an ending, or one that a test wrote.
            if "/" in word and self._is_on_disk(
                script := self.js.process.resolve(Const(posixpath.join(directory, word)))
            ):
                paths += files_behind_text(self.js, text := present(files.read(self.js.process, script)))
                it.note_gap(Cause(f"a child process runs {word}", it.place()), sites_in_text(self.js, text))
        if any(posixpath.basename(word).startswith(("python", "curl", "wget")) for word in words):
            in_text = sites_in_text(self.js, Const(" ".join(words))) & it.entry.targets
            it.note_gap(Cause("a child process may use it", it.place()), in_text)
        for program in sorted({*map(posixpath.basename, words)}.intersection(tasks.programs)):
            if program not in _CONTAINERS or not _STARTS_CONTAINER.isdisjoint(words):
                paths += JavaScriptLoads(self.codebase, tuple).scripts_among(tasks.words_for(program, words))
        paths += tasks.served_by(words, directory)
        FileCommands(self.js.process).leave_to([Const(word) for word in words])
        if leading := [path for path in paths if it.reach.at(path, 0) & SITES]:
            it.give_up(f"a child process may run {leading[0]}", it.reach.within(leading) & SITES)
        elif words[:1] == ("*",):
            it.give_up("a child process runs a command that isn't known", it.reach.at(*it.place()[:2]) & SITES)

    def _run_as_child(self, parent: Node, child: children.Child, command: Command, directory: Value) -> None:
        js, it = self.js, self.js.it
        it.doubt = parent.js.it.doubt
        self.inherit(parent, child)
        js.process.change_directory(directory)
        js.process.change_directory(Const(command.directory))
        self.apply_options(command)
        home = machine.in_project(string(js.process.directory) or "") or ""
        inherited = preloads_in(string(js.process.environment.peek("NODE_OPTIONS")) or "")
        for specifier in (*inherited, *command.values(*PRELOADS)):
            self.preload(specifier, home)
        words = [
            it.unknown("the parent chooses this argument") if "*" in each else Const(each) for each in command.operands
        ]
        script = js.process.resolve(words[0]) if words else MISSING
        is_inside = bool(string(script)) and machine.in_project(string(script) or "") is not None
        found = js.modules.resolve(string(script) or "", "") if is_inside else None
        if code := command.values("-e", "--eval"):
            self._leave_text_open(Const(" ".join(code)))
        elif command.values("-p", "--print"):
            self._leave_text_open(Const(" ".join(command.operands)))
        elif command.operands[:1] in ((), ("-",)):
            if not is_undefined(child.code):
                self._leave_text_open(it.to_text(child.code))
        elif found is not None and found.kind == "source":
            if self._may_matter(found.name, parent):
                with js.branching.entry():
                    self.run_script(found.name, words[1:])
        elif string(script) is None or (found and found.kind == "missing") or self._is_on_disk(script):
            self._leave_text_open(present(files.read(js.process, script)), also=command.operands[0])

    def _is_on_disk(self, path: Value) -> bool:
        return string(path) in self.js.process.files.slots or self.codebase.is_file(
            machine.in_project(spell(path)) or ""
        )

    def _leave_text_open(self, code: Value, also: str = "") -> None:
        """`also` is the path of the script, which may be a copy of one by that name."""
        it, place = self.js.it, self.js.it.place()
        texts = self.codebase.shared(CodeInText)
        copies = (
            [*texts.ending_like(also), *texts.bundled_into(spell(self.js.process.resolve(Const(also))))] if also else []
        )
        targets = it.reach.at(place.path, place.line) | it.reach.within(copies) | targets_of_text(self.js, code)
        it.give_up("a child process runs code that isn't known", targets & SITES)

    def _may_matter(self, script: str, parent: Node) -> bool:
        """Its parent sees only the files that a child writes. A small suite or a closer look follows it anyway."""
        run = self.driver.run
        footprint = run.reach.whole([script, *map(str, dict.keys(self.js.it.modules.slots))])
        targets = footprint.targets | run.reach.beyond_names(footprint.traits)
        targets |= parent.js.it.entry.targets if footprint.traits & Trait.WRITES_FILES else 0
        return bool(targets & run.unsettled or run.effort.entry.exact)

    def inherit(self, parent: Node, child: children.Child | None = None) -> None:
        """Takes over the parent's files, and its environment or the one that it passes."""
        it, process = self.js.it, self.js.process
        process.files.slots.update(parent.js.process.files.slots)
        process.slots.update(parent.js.process.slots)
        passes_none = child is None or child.environment.is_absent
        if child is None or passes_none or child.extends_environment:
            is_real = child is not None and not child.reads_process_env
            process.environment.update(it, parent.real_environment if is_real else parent.js.process.environment)
        if child is None or passes_none:
            return

        def adopt(given: Value) -> None:
            if isinstance(base := base_of(given), Variables):
                process.environment.update(it, base.table)
            elif not child.extends_environment:
                process.environment.clear(it)
            if isinstance(given, Unknown):
                process.environment.open_up(it, it.unknown("the child's environment isn't known", doubtful=True))
            for name, value in [] if base is given and isinstance(base, Variables) else self.js.entries(given):
                text = it.each(value, lambda each: MISSING if is_undefined(each) else it.to_text(each))
                process.environment.put(it, Const(name), text)

        it.for_each(child.environment.value, adopt)
