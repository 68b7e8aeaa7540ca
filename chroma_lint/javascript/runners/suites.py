"""Which files are tests, and which launches run each of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.index.task_files import TaskFiles
from chroma_lint.javascript.libraries.commands import OTHER, Command, commands_in
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.runners import scripts
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.launches import PACKAGES, SCRIPT, Launch, Launches, configured_runner
from chroma_lint.javascript.runners.looks import (
    CHOSEN_ENVIRONMENT,
    IN_TESTS,
    NAMED_AS_TEST,
    NAMED_LIKE_TEST,
    ONLY_LOADED_BY_OTHERS,
    SET_UP,
    UNMODELLED_RUNNERS,
    declares_tests,
)
from chroma_lint.javascript.runners.session import Session
from chroma_lint.javascript.semantics.resolution import SOURCE_SUFFIXES, Alias, Resolver
from chroma_lint.javascript.semantics.resolution.manifests import directories_above, inside
from chroma_lint.project.patterns import Patterns
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import BlindGraph
from chroma_lint.proof.run import Run
from chroma_lint.system import machine
from chroma_lint.system.process import TRUE_WORDS, Circumstances

_CONFIGURES_BABEL = re.compile(r"(^|/)(\.babelrc|babel\.config\.)[^/]*$")
_UNCLAIMED = "looks like test code, and no test runner that chroma-lint knows either runs it or rules it out"


@dataclass(frozen=True)
class Suite:
    launch: Launch
    files: Sequence[str]


class Suites:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._launches = codebase.shared(Launches)
        self._resolver = codebase.shared(Resolver)
        self._sources = [path for path in codebase.sources("javascript") if not re.search(r"\.d\.[cm]?ts$", path)]
        self._extra = Patterns(codebase.settings.tests)
        self._lanes: dict[Launch, list[Lane]] = {}
        self._imported: dict[str, str | None] = {}
        self.loads = JavaScriptLoads(codebase, lambda: self.aliases)
        self.graph = LoadGraph(codebase.sources("javascript"), self.loads)

    @cached_property
    def evident(self) -> list[str]:
        """The files that are tests by their looks."""
        return list(filter(self._is_test, self._sources))

    @cached_property
    def exist(self) -> bool:
        """Whether the project has tests, and not merely code that looks like them."""
        if self.evident or any(files for launch, files in self._scripts.items() if not launch.doubt):
            return True
        looks = (path for path in self._sources if IN_TESTS.search(path) or NAMED_LIKE_TEST.search(path))
        steps = (path for path in self._sources if not UNMODELLED_RUNNERS.isdisjoint(self._codebase.scan(path).imports))
        return any(map(self._has_unmodelled_runner, chain(looks, steps))) or any(self._taken.values())

    @cached_property
    def files(self) -> list[str]:
        return sorted({path for suite in self.deliberate for path in suite.files})

    @cached_property
    def deliberate(self) -> list[Suite]:
        """As the scripts and configurations run them, and then what may run besides."""
        found = [*self._sure.items(), *self._scripts.items(), *self._unclaimed.items()]
        return [Suite(launch, files) for launch, files in found if files]

    @cached_property
    def _sure(self) -> dict[Launch, list[str]]:
        """A test that no script or configuration takes is run plainly, if it can be."""
        found = dict(self._taken)
        taken = {path for files in (*found.values(), *self._scripts.values()) for path in files}
        for path, launch in self._plain_launches.items():
            if path not in taken and self._runs_if_asked(launch, path):
                found[launch] = sorted([*found.get(launch, ()), path])
        return found

    def _runs_if_asked(self, launch: Launch, path: str) -> bool:
        if self._extra.covers(path) or self._takes(launch, path):
            return True
        if launch.runner in ("mocha", "node"):  # They run any file that they are handed.
            return declares_tests(self._codebase.scan(path)) or not self._runners_for(path)
        return not self._runners_for(path)

    @cached_property
    def _scripts(self) -> dict[Launch, list[str]]:
        return dict(pair for start in self._launches.starts for pair in scripts.launches_of(self._codebase, start))

    @cached_property
    def _unclaimed(self) -> dict[Launch, list[str]]:
        """What can get to a site, and may run although no suite is known to load it."""
        if not (holders := {site.place.path for site in self._codebase.shared(JavaScriptPlugin).census()}):
            return {}
        may_matter = self.graph.above(holders)
        support = {path for launch in self._configured for path in self.support_of(launch)}
        entries = support.union(*self._sure.values(), *self._scripts.values())
        found: dict[Launch, list[str]] = {}
        for launch in self._configured:
            doubt = f"is named in the configuration of {launch.runner}, which may load it"
            files = sorted(may_matter.intersection(self._named_by(launch)) - entries)
            found[Launch(SCRIPT, launch.directory, None, Command("node"), doubt, calls_exports=True)] = files
        loaded = self.graph.below(entries.union(*found.values()))
        doubted: dict[tuple[Launch, bool], list[str]] = {}
        for path in sorted(may_matter - entries):
            if (path in self._plain_launches or path not in loaded) and self._may_run(path):
                doubted.setdefault((self._launch_for(path), self._has_unmodelled_runner(path)), []).append(path)
        for (launch, calls_exports), files in doubted.items():
            found[replace(launch, doubt=_UNCLAIMED, calls_exports=calls_exports)] = files
        return found

    def _launch_for(self, path: str) -> Launch:
        is_declaring = declares_tests(self._codebase.scan(path))
        return self._launches.plain(self._runner_of(path) if is_declaring else SCRIPT, path)

    def _may_run(self, path: str) -> bool:
        if ONLY_LOADED_BY_OTHERS.search(path) or path.endswith(".d.ts"):
            return False
        is_declaring = declares_tests(self._codebase.scan(path))
        imports_runner = any(name in UNMODELLED_RUNNERS for name in self._codebase.scan(path).imports)
        is_among_tests = is_declaring or NAMED_AS_TEST.search(path) or IN_TESTS.search(path)
        if not (is_among_tests or imports_runner or NAMED_LIKE_TEST.search(path) or SET_UP.search(path)):
            return False
        launches = [self._launches.plain(runner, path) for runner in self._runners_for(path)]
        lanes = [lane for launch in launches for lane in self.lanes(launch)]
        if imports_runner or not lanes or self._has_unmodelled_runner(path) or not all(each.is_known for each in lanes):
            return True
        if is_declaring and not all(self._sure.get(launch) for launch in launches):
            return True  # A configuration that takes no file at all has been misread.
        # A name alone, such as scripts/test-search.js, is ruled out by any runner that doesn't take it.
        return bool(is_among_tests) and not all(lane.rules_out(path) for lane in lanes)

    def _runners_for(self, path: str) -> list[str]:
        """Those that are set up for a file, in its own package."""
        found: list[str] = []
        for directory in directories_above(path):
            found += self._launches.runners_in(directory)
            if directory in self._resolver.manifests.packages:
                break
        imported = self._runner_imported_by(path)
        return [runner for runner in dict.fromkeys(found) if imported in (None, runner)]

    def _has_unmodelled_runner(self, path: str) -> bool:
        packages = self._resolver.manifests.around(path)
        return any(not UNMODELLED_RUNNERS.isdisjoint(package.dependencies) for package in packages)

    def _named_by(self, launch: Launch) -> Iterator[str]:
        """Reporters, transforms and the like, and the environments that test files choose for themselves."""
        tests = (self._codebase.content(path) for path in self._sure.get(launch, ()))
        chosen = [name.decode(errors="replace") for content in tests for name in CHOSEN_ENVIRONMENT.findall(content)]
        for lane in self.lanes(launch):
            for text in (*lane.named, *chosen):
                found = self._resolver.named(text.replace("<rootDir>", machine.absolute(lane.root)), lane.root)
                if found.kind == "source" and (text.endswith(SOURCE_SUFFIXES) or "/" in text):
                    yield found.name

    @cached_property
    def plain(self) -> list[Suite]:
        """As the runners run them with no script and no option."""
        found: dict[Launch, list[str]] = {}
        runners = {path: launch.runner for launch, files in self._taken.items() for path in files}
        for path in sorted({path for files in self._sure.values() for path in files}):
            launch = self._launches.plain(runners[path], path) if path in runners else self._plain_launches[path]
            if path in runners and path not in self._taken.get(launch, ()) and self._fails_on(launch, path):
                launch = self._launches.plain(launch.runner, launch.directory)
            if path not in runners or self._takes(launch, path):
                found.setdefault(launch, []).append(path)
        return [Suite(launch, files) for launch, files in found.items()]

    @cached_property
    def _taken(self) -> dict[Launch, list[str]]:
        found = {
            launch: {path for path in self._sources if self._takes(launch, path)}
            for launch in self._launches.deliberate
        }
        compiled = {path for launch, files in found.items() for path in files if not self._fails_on(launch, path)}
        for launch, files in found.items():
            files -= {path for path in files & compiled if self._fails_on(launch, path)}
        configured = [launch for launch in found if launch.config is not None]

        def is_left_to_another(launch: Launch, path: str) -> bool:
            """A package that has a configuration of its own is run with that, unless the outer one adds to it."""
            lanes = self.lanes(launch)
            if any(lane.global_setup for lane in lanes) and any(it.is_named_project and it.takes(path) for it in lanes):
                return False
            inner = (each for each in configured if len(each.directory) > len(launch.directory))
            return any(each.runner == launch.runner and path in found[each] for each in inner)

        return {
            launch: sorted(path for path in files if not is_left_to_another(launch, path))
            for launch, files in found.items()
        }

    def _fails_on(self, launch: Launch, path: str) -> bool:
        """Without a configuration of its own or of Babel's, Jest stops at a TypeScript file's first `import`."""
        is_bare = launch.runner == "jest" and launch.config is None and not launch.command.options
        if not is_bare or not path.endswith((".ts", ".tsx")) or self._has_babel:
            return False
        unit = self._codebase.unit(path)
        return any(each.kind == "import" and "import" in each.mentions for each in (unit.outline if unit else ()))

    @cached_property
    def _has_babel(self) -> bool:
        in_manifest = any("babel" in package.data for package in self._resolver.manifests.packages.values())
        return in_manifest or any(map(_CONFIGURES_BABEL.search, self._codebase.project.files))

    def _takes(self, launch: Launch, path: str) -> bool:
        """The file itself, or what it is compiled to."""
        names = [path, *(self._resolver.outputs_of(path) if self._is_test(path) else ())]
        is_taken = any(lane.takes(name) for lane in self.lanes(launch) for name in names)
        return is_taken and self._runner_imported_by(path) in (None, launch.runner)

    @cached_property
    def _plain_launches(self) -> dict[str, Launch]:
        """For each file that looks like a test, the launch that would run it."""
        found = {path: self._launches.plain(self._runner_of(path), path) for path in self.evident}
        # Mocha loads all that lies directly in `test`, with tests in it or not.
        for launch in {launch for launch in found.values() if launch.runner == "mocha"}:
            found |= {path: launch for path in self._sources if any(lane.takes(path) for lane in self.lanes(launch))}
        return found

    def _is_test(self, path: str) -> bool:
        if NAMED_AS_TEST.search(path) or "__tests__/" in path or self._extra.covers(path):
            return "__mocks__/" not in path
        return bool(IN_TESTS.search(path)) and declares_tests(self._codebase.scan(path))

    def _runner_of(self, path: str) -> str:
        if (imported := self._runner_imported_by(path)) is not None:
            return imported
        set_up = (runner for directory in directories_above(path) for runner in self._launches.runners_in(directory))
        with_globals = next((runner for runner in set_up if runner in ("jest", "vitest", "mocha", "bun")), None)
        scan = self._codebase.scan(path)
        is_mochas = scan.spells("chai") or scan.calls.has_any(("before", "after"))
        guess = "vitest" if "vi" in scan.names else "mocha" if is_mochas else "jest"
        return with_globals or ("jest" if "jest" in scan.names else guess)

    def _runner_imported_by(self, path: str) -> str | None:
        """By the file itself, or else by the helper from which it gets `test`."""
        if path not in self._imported:
            self._imported[path] = None
            scan, resolver = self._codebase.scan(path), self._codebase.shared(Resolver)
            own = (PACKAGES[name] for name in scan.imports if name in PACKAGES)
            lenders = (name for name in scan.imports if scan.dotted.has_any((f"{name}.test", f"{name}.it")))
            helpers = (resolver.resolve(name, path) for name in lenders)
            lent = (self._runner_imported_by(each.name) for each in helpers if each.kind == "source")
            self._imported[path] = next(own, None) or next(filter(None, lent), None)
        return self._imported[path]

    def lanes(self, launch: Launch) -> list[Lane]:
        """As the configuration comes out with the flag on. One that can't be run leaves the runner's defaults."""
        if launch not in self._lanes:
            nothing = BlindGraph()
            run = Run(self._codebase, nothing, (), Circumstances("flagged", TRUE_WORDS[0]), lambda path: True)
            with run.recording("the configuration", 0):
                self._lanes[launch] = Session(run, launch).configure()
        return self._lanes[launch]

    @cached_property
    def aliases(self) -> list[tuple[Alias, ...]]:
        tables = (lane.aliases for launch in self._configured for lane in self.lanes(launch))
        return [table for table in dict.fromkeys(tables) if table]

    @cached_property
    def _configured(self) -> list[Launch]:
        return list(dict.fromkeys([*self._launches.deliberate, *self._plain_launches.values()]))

    def support_of(self, launch: Launch) -> Iterator[str]:
        """The files that a launch loads besides the tests."""
        resolver = self._codebase.shared(Resolver)
        yield from [launch.config] if launch.config and launch.config.endswith(SOURCE_SUFFIXES) else ()
        for lane in self.lanes(launch):
            named = (*lane.global_setup, *lane.global_teardown, *lane.set_up_for_each_file)
            found = (resolver.named(specifier, lane.root, lane.aliases) for specifier in named)
            yield from (each.name for each in found if each.kind == "source")

    def servers_of(self, launch: Launch) -> Iterator[str]:
        """The scripts that a launch starts as servers."""
        resolver = self._codebase.shared(Resolver)
        for lane in self.lanes(launch):
            packages = resolver.manifests.around(inside(lane.root, "package.json"))
            lines = (line for server in lane.servers for line in server["command"].texts)
            for command in (
                each for line in lines for each in commands_in(line, packages[0].scripts if packages else {})
            ):
                for home in (lane.root, *(package.directory for package in packages[:1])):
                    found = (resolver.named(script, inside(home, command.directory)) for script in command.operands[:1])
                    yield from (each.name for each in found if each.kind == "source")
                    if command.program == OTHER:
                        yield from self._started_by(command.operands, inside(home, command.directory))

    def _started_by(self, words: Sequence[str], directory: str) -> Iterator[str]:
        tasks = self._codebase.shared(TaskFiles)
        yield from tasks.served_by(words, directory)
        for program in sorted(set(words).intersection(tasks.programs)):
            yield from self.loads.scripts_among(tasks.words_for(program, words))

    def is_test_code(self, path: str) -> bool:
        by_name = any(pattern.search(path) for pattern in (NAMED_AS_TEST, IN_TESTS, SET_UP))
        return by_name or configured_runner(path) is not None or path in self._test_code

    @cached_property
    def _test_code(self) -> frozenset[str]:
        """Not a source file with tests inside, nor a script that is also started for another purpose."""
        lanes = [lane for launch in self._configured for lane in self.lanes(launch)]
        in_source = {path for lane in lanes for path in lane.in_source}
        started = {path for launch, files in self._scripts.items() if not launch.doubt for path in files}
        for start in self._launches.other_starts if started else ():
            started -= {path for _, files in scripts.launches_of(self._codebase, start) for path in files}
        return frozenset(started.union(*self._sure.values(), *map(self.support_of, self._configured)) - in_source)
