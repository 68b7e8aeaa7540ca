"""Which files are tests, and which launches run each of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.libraries.commands import commands_in
from chroma_lint.javascript.runners.configuration import Lane
from chroma_lint.javascript.runners.launches import PACKAGES, Launch, Launches, configured_runner
from chroma_lint.javascript.runners.session import Session
from chroma_lint.javascript.semantics.resolution import SOURCE_SUFFIXES, Alias, Resolver
from chroma_lint.javascript.semantics.resolution.manifests import directories_above, inside
from chroma_lint.project.patterns import Patterns
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import ReachGraph
from chroma_lint.proof.run import Run
from chroma_lint.system.process import TRUE_WORDS, Circumstances

_NAMED_AS_TEST = re.compile(r"(?:[._-](?:test|spec)|(?:^|/)tests?)\.[cm]?[jt]sx?$")
_IN_TESTS = re.compile(r"(?:^|/)(?:tests?|specs?|e2e|__tests__|__mocks__|__fixtures__|test-?utils?|testing)/")
_SET_UP = re.compile(r"(?:^|/)(?:(?:jest|vitest|mocha|test)[._-]?setup|setup[._-]?tests?)[\w.-]*$", re.I)
_DECLARES_TESTS = re.compile(rb"""(?:^|\n)\s*(?:await\s+)?(?:describe|it|test|suite)(?:\.\w+)*\s*\(\s*["'`]""")


@dataclass(frozen=True)
class Suite:
    launch: Launch
    files: Sequence[str]


class Suites:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._launches = Launches(codebase)
        self._sources = [path for path in codebase.sources("javascript") if not re.search(r"\.d\.[cm]?ts$", path)]
        self._extra = Patterns(codebase.settings.tests)
        self._lanes: dict[Launch, list[Lane]] = {}
        self._imported: dict[str, str | None] = {}

    @cached_property
    def evident(self) -> list[str]:
        """The tests that can be told without running a configuration."""
        return list(filter(self._is_test, self._sources))

    @cached_property
    def files(self) -> list[str]:
        return sorted({path for suite in self.deliberate for path in suite.files})

    @cached_property
    def deliberate(self) -> list[Suite]:
        """As the scripts and configurations run them. A test that none of those takes is run plainly."""
        found = dict(self._taken)
        taken = {path for files in found.values() for path in files}
        for path, launch in self._plain_launches.items():
            if path not in taken:
                found[launch] = sorted([*found.get(launch, ()), path])
        return [Suite(launch, files) for launch, files in found.items() if files]

    @cached_property
    def plain(self) -> list[Suite]:
        """As the runners run them with no script and no option."""
        found: dict[Launch, list[str]] = {}
        runners = {path: launch.runner for launch, files in self._taken.items() for path in files}
        for path in self.files:
            launch = self._launches.plain(runners[path], path) if path in runners else self._plain_launches[path]
            if path not in runners or any(lane.takes(path) for lane in self.lanes(launch)):
                found.setdefault(launch, []).append(path)
        return [Suite(launch, files) for launch, files in found.items()]

    @cached_property
    def _taken(self) -> dict[Launch, list[str]]:
        launches = self._launches.deliberate
        homes = {(each.runner, each.directory) for each in launches if each.config is not None}

        def takes(launch: Launch, path: str) -> bool:
            if not any(lane.takes(path) for lane in self.lanes(launch)):
                return False
            # A package that has a configuration of its own is run with that.
            home = next((each for each in directories_above(path) if (launch.runner, each) in homes), "")
            return len(home) <= len(launch.directory) and self._runner_imported_by(path) in (None, launch.runner)

        return {launch: [path for path in self._sources if takes(launch, path)] for launch in launches}

    @cached_property
    def _plain_launches(self) -> dict[str, Launch]:
        """For each file that looks like a test, the launch that would run it."""
        found = {path: self._launches.plain(self._runner_of(path), path) for path in self.evident}
        # Mocha loads all that lies directly in `test`, with tests in it or not.
        for launch in {launch for launch in found.values() if launch.runner == "mocha"}:
            found |= {path: launch for path in self._sources if any(lane.takes(path) for lane in self.lanes(launch))}
        return found

    def _is_test(self, path: str) -> bool:
        if _NAMED_AS_TEST.search(path) or "__tests__/" in path or self._extra.covers(path):
            return "__mocks__/" not in path
        return bool(_IN_TESTS.search(path)) and _DECLARES_TESTS.search(self._codebase.content(path)) is not None

    def _runner_of(self, path: str) -> str:
        if (imported := self._runner_imported_by(path)) is not None:
            return imported
        set_up = (runner for directory in directories_above(path) for runner in self._launches.runners_in(directory))
        with_globals = next((runner for runner in set_up if runner in ("jest", "vitest", "mocha")), None)
        content = self._codebase.content(path)
        guess = (
            "vitest" if b"vi." in content else "mocha" if re.search(rb"chai|\b(before|after)\(", content) else "jest"
        )
        return with_globals or ("jest" if b"jest." in content else guess)

    def _runner_imported_by(self, path: str) -> str | None:
        """By the file itself, or else by the helper from which it gets `test`."""
        if path not in self._imported:
            self._imported[path] = None
            content, resolver = self._codebase.content(path), self._codebase.shared(Resolver)
            own = (PACKAGES[name] for name in self._codebase.scan(path).imports if name in PACKAGES)
            lenders = re.findall(rb"""import\s*\{[^}]*\b(?:test|it)\b[^}]*\}\s*from\s*["']([^"']+)""", content)
            helpers = (resolver.resolve(name.decode(errors="replace"), path) for name in lenders)
            lent = (self._runner_imported_by(each.name) for each in helpers if each.kind == "source")
            self._imported[path] = next(own, None) or next(filter(None, lent), None)
        return self._imported[path]

    def lanes(self, launch: Launch) -> list[Lane]:
        """As the configuration comes out with the flag on. One that can't be run leaves the runner's defaults."""
        if launch not in self._lanes:
            nothing = ReachGraph(self._codebase, LoadGraph((), lambda path: ()), (), ())
            run = Run(self._codebase, nothing, (), Circumstances("flagged", TRUE_WORDS[0]), lambda path: True)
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
            named = (*lane.global_setup, *lane.global_teardown, *lane.setup_files)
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

    def is_test_code(self, path: str) -> bool:
        by_name = any(pattern.search(path) for pattern in (_NAMED_AS_TEST, _IN_TESTS, _SET_UP))
        return by_name or configured_runner(path) is not None or path in self._test_code

    @cached_property
    def _test_code(self) -> frozenset[str]:
        return frozenset(self.files).union(*map(self.support_of, self._configured))
