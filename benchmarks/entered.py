"""Holds the analysis to real runs, test by test: a function that a test entered must be entered, or lie behind a gap.

Every function counts as a site. Each test is followed once to all that it really entered, and once to each of the
rarest of those, which has all other calls skipped. The labels come from `record_entered.py`.
"""

from __future__ import annotations

import argparse
import ast
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from chroma_lint.analysis import codebase_of, ecosystems_of
from chroma_lint.chroma.concerns import interests
from chroma_lint.chroma.python.plugin import ChromaInPython
from chroma_lint.engine import calls, generators, walking
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.engine.flow import Frame
from chroma_lint.engine.journal import journal
from chroma_lint.engine.values import Function, Scope
from chroma_lint.project.cache import store_for
from chroma_lint.project.discovery import load_root
from chroma_lint.proof.bench import Bench
from chroma_lint.proof.run import Draft
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.naming_places import NamingPlaces
from chroma_lint.python.index.syntax_trees import syntax_tree
from chroma_lint.python.runners import schedule
from chroma_lint.python.runners.collecting import Test
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

RAREST = 1


class Entered(NamedTuple):
    """A note in the journal, so that replayed set-up has it too."""

    path: str
    line: int
    name: str


def noting_frame(scope: Scope, function: Function | None, caller: Frame | None, start: int) -> Frame:
    if function is not None and not scope.module.is_model:
        journal.notes.add(Entered(scope.module.path, function.node.line, function.node.name))
    return Frame(scope, function, caller, start)


def first_statements(codebase: Codebase) -> dict[Entered, Place]:
    """Under the line of each function's first decorator, and that of its `def`."""
    return {
        Entered(path, line, node.name): Place(path, node.body[0].lineno, node.body[0].col_offset + 1)
        for path in codebase.sources("python")
        for node in ast.walk(syntax_tree(codebase, path))
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        for line in (node.lineno, *(each.lineno for each in node.decorator_list[:1]))
    }


class Comparison:
    def __init__(self, tree: Path, labels: dict[str, list[Entered]], seconds: float) -> None:
        codebase = codebase_of(load_root(tree), store_for(tree))
        self._ecosystem, self._places = ecosystems_of(codebase)[0], first_statements(codebase)
        self._bench = Bench(codebase, self._ecosystem, interests(codebase, self._ecosystem.is_test_code))
        self._labels = {test: [each for each in found if each in self._places] for test, found in labels.items()}
        self._tests_of = Counter(each for found in self._labels.values() for each in found)
        places = sorted({self._places[each] for each in self._tests_of})
        self._bench.sites = codebase.shared(NamingPlaces).added_to([Site(place, "a function") for place in places])
        self.counts, self.missed = Counter[str](), dict[Entered, list[str]]()
        self._seen: set[str] = set()
        self._deadline = time.process_time() + seconds

    def run(self, only: str) -> None:
        self._labels = {test: found for test, found in self._labels.items() if only in test}
        files = {test.partition("::")[0] for test, found in self._labels.items() if found}
        with (
            patch.object(calls, "Frame", noting_frame),
            patch.object(generators, "Frame", noting_frame),
            patch.object(ChromaInPython, "watch_sites", lambda *arguments: None),
            patch.object(walking, "_only_gives", lambda function: False),  # A real site would be a call.
            patch.object(schedule, "put_off", lambda *arguments: False),
            patch.object(schedule._Schedule, "_chosen", lambda job, tests: self._choose(job, tests)),
        ):
            for job in self._ecosystem.test_jobs("flagged"):
                if job.files[0] in files and time.process_time() < self._deadline:
                    report = self._bench.perform(replace(job, circumstances=Circumstances("flagged", "true", True)))
                    gaps = {site for gap in report.records[0].gaps for site in gap.sites} if report.records else set()
                    for test in (each for each in self._labels if each.startswith(f"{job.files[0]}::")):
                        for function in () if test in self._seen else self._labels[test]:
                            self._count(function, "open" if self._places[function] in gaps else "", f"{test}, unseen")
        self._bench.codebase.save()

    def _choose(self, job: schedule._Schedule, tests: dict[str, Test]) -> Iterator[tuple[str, Test]]:
        run, bits = job.run, self._bench.reach.site_bits
        cases: dict[str, list[tuple[str, Test]]] = {}
        for name, case in tests.items():
            cases.setdefault(name.partition("[")[0].partition(" (")[0], []).append((name, case))
        for test in (each for each in cases if self._labels.get(each)):
            self._seen.add(test)
            if time.process_time() > self._deadline:
                continue
            functions = self._labels[test]
            own = [each for each in functions if not self._ecosystem.is_test_code(each.path)]
            for aim in (functions, *([each] for each in sorted(own, key=self._tests_of.__getitem__)[:RAREST])):
                run.unsettled, first = sum({bits[self._places[each]] for each in aim}), len(run.drafts)
                yield from cases[test]
                fates = self._fates([run.drafts[0], *run.drafts[first:]])
                how = "not run" if first == len(run.drafts) else "all" if aim is functions else "alone"
                for function in aim:
                    self._count(function, fates.get(self._places[function], ""), f"{test}, {how}")

    def _fates(self, drafts: list[Draft]) -> dict[Place, str]:
        behind_gaps = (self._bench.reach.places(targets) for draft in drafts for _, targets in draft.gaps)
        notes = (note for draft in drafts for note in draft.notes if type(note) is Entered and note in self._places)
        return {place: "open" for places in behind_gaps for place in places} | {
            self._places[note]: "entered" for note in notes
        }

    def _count(self, function: Entered, fate: str, test: str) -> None:
        self.counts[fate or "missed"] += 1
        if not fate:
            self.missed.setdefault(function, []).append(test)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--only", default="", help="a part of the names of the tests to take")
    parser.add_argument("--seconds", type=float, default=600, help="after these, the other tests are left out")
    arguments = parser.parse_args()
    labels = json.loads(arguments.labels.read_text())
    labels = {test: [Entered(*each) for each in found] for test, found in labels.items()}

    def compare() -> Comparison:
        comparison = Comparison(arguments.tree.resolve(), labels, arguments.seconds)
        comparison.run(arguments.only)
        return comparison

    comparison = on_deep_stack(compare)
    by_test: dict[str, list[str]] = {}
    for function, tests in sorted(comparison.missed.items()):
        by_test.setdefault(tests[0], []).append(f"{function.path}:{function.line} {function.name} x{len(tests)}")
    for test, functions in by_test.items():
        print(f"{test}: {'; '.join(functions)}")
    print(f"{arguments.tree.name}: {dict(sorted(comparison.counts.items()))}")
    return int(bool(comparison.missed))


if __name__ == "__main__":
    sys.exit(main())
