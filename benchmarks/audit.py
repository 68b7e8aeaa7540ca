"""Holds skipping to its word. Each call that could be skipped is followed as well, and the two are compared.

It lists what the call wrote that skipping would have left as it was, and the functions that it entered although no
inspection met them. The project needs no client, and none of its code is run.
"""

from __future__ import annotations

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from chroma_lint.analysis import codebase_of, ecosystems_of
from chroma_lint.chroma.concerns import interests
from chroma_lint.engine import calls, skipping
from chroma_lint.engine.containers import OTHERS, Seq, Table
from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.engine.effort import OutOfFuel
from chroma_lint.engine.forgetting import ALTERED
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.inspection import Inspection
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.joins import is_blurred
from chroma_lint.engine.journal import LIBRARIES, SharedSlots, journal
from chroma_lint.engine.parameters import roots_of
from chroma_lint.engine.source import CONSTRUCTORS
from chroma_lint.engine.values import MISSING, Arguments, Cause, Clock, Function, Obj, Scope, Value, options
from chroma_lint.engine.walking import footprint_of
from chroma_lint.project.discovery import load_root
from chroma_lint.proof import bench
from chroma_lint.system.process import Circumstances

_CALLS_OF_A_FUNCTION = 3
_EXACT_STEPS = 5000


class Audit:
    def __init__(self) -> None:
        self.faults: dict[str, None] = {}
        self.compared = Counter[object]()
        self._follow = calls._follow
        self._running: list[tuple[Function, Inspection, int]] = []

    def run(self, root: Path, seconds: float) -> None:
        codebase, end = codebase_of(load_root(root), None), time.process_time() + seconds
        with patch.object(calls, "_follow", self._compare), patch.object(bench, "FIRST_STEPS", _EXACT_STEPS):
            for ecosystem in ecosystems_of(codebase):
                work = bench.Bench(codebase, ecosystem, interests(codebase, ecosystem.is_test_code))
                jobs = ecosystem.test_jobs("flagged")
                for job in random.Random(0).sample(jobs, len(jobs)):
                    if time.process_time() < end:
                        work.perform(replace(job, circumstances=Circumstances("flagged", "true"), runs_all=True))

    def _compare(self, it: Interpreter, function: Function, arguments: Arguments) -> Value:
        node = function.node
        if function.closure.module.is_model:
            return self._follow(it, function, arguments)
        self._note_entered(it, function)
        is_skippable = not (node.is_generator or node.name in CONSTRUCTORS or arguments.construct)
        if not it.entry.is_test or not is_skippable or self.compared[node] >= _CALLS_OF_A_FUNCTION:
            return self._follow(it, function, arguments)
        with _undone(it) as position, journal.only_looking():
            inspection = Inspection(it, footprint_of(it, function), roots_of(it, function, arguments))
            if not (matters := inspection.matters()):
                skipping._skip(it, node, inspection, Cause("it is audited", it.place()), by_choice=True)
            forgotten = set(it.heap.before(position))
        if matters:
            return self._follow(it, function, arguments)
        self.compared[node] += 1
        position, clock, modules = it.heap.mark(), Clock.now, len(it.modules.slots)
        kept, it.heap.kept = it.heap.kept, max(it.heap.kept, clock)
        self._running.append((function, inspection, clock))
        try:
            return self._follow(it, function, arguments)
        finally:
            self._running.pop()
            it.heap.kept = kept
            # What a module does as it loads is accounted for when it is loaded for certain.
            if len(it.modules.slots) == modules and not isinstance(sys.exc_info()[1], OutOfFuel):
                for obj, key in _not_forgotten(inspection, position, clock, forgotten):
                    self.faults[f"{_name(function)} writes {key} of {obj!r}"] = None

    def _note_entered(self, it: Interpreter, function: Function) -> None:
        for caller, inspection, clock in self._running if it.doubt is None and it.entry.is_test else ():
            is_new = function.born < clock and function not in inspection.objects
            if is_new and inspection.it is it and footprint_of(it, function).bits & ~inspection.bits:
                self.faults[f"{_name(caller)} enters {_name(function)}"] = None


@contextmanager
def _undone(it: Interpreter) -> Iterator[int]:
    position, meetings, steps = it.heap.mark(), len(it.circles.meetings), it.steps
    saved = it.skipped, it.perhaps_loaded, it.gaps, it.catchers
    it.skipped, it.perhaps_loaded, it.gaps, it.catchers = dict(it.skipped), {}, {}, []
    try:
        yield position
    finally:
        it.circles.go_back_to(meetings)
        it.heap.rewind(position)
        it.skipped, it.perhaps_loaded, it.gaps, it.catchers = saved
        it.steps = steps


def _not_forgotten(inspection: Inspection, position: int, clock: int, forgotten: set[Cell]) -> Iterator[Cell]:
    suspended = {each.scope for each in inspection.objects if isinstance(each, Generator)}
    for (obj, key), old in inspection.it.heap.before(position).items():
        if obj.born >= clock or obj in suspended or (obj, key) in forgotten or not _is_data(inspection.it, obj, key):
            continue
        new = dict.get(obj.slots, key, MISSING)
        may_be_added = old is MISSING and not {OTHERS, ALTERED}.isdisjoint(
            key for each, key in forgotten if each is obj
        )
        is_same = {each.identity() for each in options(new)} <= {each.identity() for each in options(old)}
        may_be_added = may_be_added or (old is MISSING and OTHERS in dict.keys(obj.slots))
        if not (may_be_added or is_same or is_blurred(new)):
            yield obj, key


def _is_data(it: Interpreter, obj: Obj, key: Hashable) -> bool:
    """Of the project's. The disk and the process are covered by traits."""
    if isinstance(obj.slots, SharedSlots) and obj.slots.maker.home == LIBRARIES:
        return False
    has_names = isinstance(obj, (Scope, Function)) or it.language.is_the_projects(obj)
    return type(obj) in (Seq, Table) or (has_names and is_spelt(key))


def _name(function: Function) -> str:
    return f"{function.closure.module.path}:{function.node.line} {function.node.name}()"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="no further test file is begun after so many")
    given, audit = parser.parse_args(), Audit()
    on_deep_stack(lambda: audit.run(given.tree.resolve(), given.seconds))
    print(*audit.faults, f"{len(audit.faults)} differences in {audit.compared.total()} calls", sep="\n")
    return int(bool(audit.faults))


if __name__ == "__main__":
    sys.exit(main())
