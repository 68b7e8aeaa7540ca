"""Guesses from names which tests get to a site. That only orders glances, so a wrong guess clears nothing."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import log2

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.records import Job
from chroma_lint.results import Place

MAX_CLUES = 40
MAX_FILES_PER_CLUE = 40
Clue = tuple[str, ...]
"""The words that a function's caller spells: its name, or those of its route or command."""


class LikelyTests:
    def __init__(self, codebase: Codebase, loads: LoadGraph, jobs: Sequence[Job]) -> None:
        self._codebase, self._loads = codebase, loads
        self._jobs = {job.files[0]: job for job in reversed(jobs) if job.can_be_ordered}

    def leading_to(
        self, site: Place, *, first: Collection[tuple[str, str]], never: Collection[tuple[str, str]]
    ) -> Iterator[tuple[Job, int]]:
        """Each test's file and first line, the likeliest first. `first` and `never` hold files and names of tests."""
        costs = self._costs(site)
        for path, name in sorted(pair for pair in first if pair[0] in self._jobs)[:2]:
            costs.update({(path, each): -1.0 for each in self._functions_in(path) if each.defines[0] == name})
        ranked, alike = list[tuple[float, int, str, int]](), Counter[tuple[str, float]]()
        for (path, test), cost in sorted(costs.items(), key=lambda pair: pair[0][1].last_line - pair[0][1].first_line):
            if (path, test.defines[0]) not in never:
                # Tests that one clue leads to in one file tend to fail for the same reason.
                alike[path, cost] += 1
                ranked.append((cost + log2(alike[path, cost]), len(ranked), path, test.first_line))
        return ((self._jobs[path], line) for _, _, path, line in sorted(ranked))

    def _costs(self, site: Place) -> dict[tuple[str, Definition], float]:
        """Goes from callee to caller. Each step costs more, the more files spell the clue."""
        above = self._loads.above([site.path])
        paths = sorted(above | {path for path, job in self._jobs.items() if not above.isdisjoint(job.support)})
        costs: dict[tuple[str, Definition], float] = {}
        pending: list[tuple[float, Clue, list[str]]] = []
        seen: set[Clue] = set()

        def note(path: str, function: Definition, cost: float) -> None:
            if path in self._jobs and function.defines[0].startswith("test"):
                costs.setdefault((path, function), cost)
                return
            for clue in sorted(set(self._clues_to(path, function)) - seen) if len(seen) < 4 * MAX_CLUES else ():
                seen.add(clue)
                spelling = [each for each in paths if all(self._codebase.spells(each, word) for word in clue)]
                heapq.heappush(pending, (cost + 1 + log2(len(spelling) or 1), clue, spelling))

        for function in self._functions_in(site.path):
            if function.first_line <= site.line <= function.last_line:
                note(site.path, function, 0)
        for _ in range(MAX_CLUES):
            cost, clue, spelling = heapq.heappop(pending) if pending else (0, (), [])
            for path in spelling[:MAX_FILES_PER_CLUE]:
                for function in self._functions_in(path):
                    if function.mentions.issuperset(clue):
                        note(path, function, cost)
        return costs

    def _clues_to(self, path: str, function: Definition) -> Iterator[Clue]:
        name = function.defines[0]
        yield (function.owner if function.owner and name.startswith("__") and name.endswith("__") else name,)
        if function.facts.is_decorated:
            # A decorator may give it a route or a name.
            given = self._codebase.scan(path).first_arguments
            texts = (
                text for callee, text in given if "." in callee and callee.partition(".")[0] in function.defines[1:]
            )
            clues = (tuple(re.findall(r"\w+", re.sub(r"[{<].*?[}>]", "", text))) for text in texts)
            yield from sorted((clue for clue in clues if clue and function.mentions.issuperset(clue)), key=len)[-1:]

    def _functions_in(self, path: str) -> list[Definition]:
        unit = self._codebase.unit(path)
        return [each for each in (unit.outline if unit else ()) if each.kind in ("function", "method")]
