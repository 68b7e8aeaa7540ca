"""The ways in which the tests that may get to a file are started."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.runners.suites import Suites
from chroma_lint.results import SuiteStart


def starts_of(codebase: Codebase, tests: Iterable[str], site: str) -> list[SuiteStart]:
    suites = codebase.shared(Suites)
    concerned = suites.graph.above([site]).union(tests)
    plain = [suite.launch for suite in suites.plain]
    starts: dict[object, SuiteStart] = {}
    for suite in (*suites.plain, *suites.deliberate):
        launch = suite.launch
        loaded = [path for path in (*suites.support_of(launch), *suite.files) if path != launch.config]
        files = tuple(sorted(concerned.intersection(loaded)))
        if files and not launch.doubt:
            start = SuiteStart(launch.runner, launch.directory, launch.config, files, launch in plain)
            starts.setdefault(start[:-1], start)
    return list(starts.values())
