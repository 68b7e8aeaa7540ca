"""Getting jobs done: from the cache, in this process, or on workers. The reports are the same either way."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from chroma_lint.engine.codebase import Cache
from chroma_lint.engine.journal import journal
from chroma_lint.project.inputs import Inputs
from chroma_lint.project.tree import Project
from chroma_lint.proof import wire
from chroma_lint.proof.after_edits import AfterEdits
from chroma_lint.proof.bench import Bench
from chroma_lint.proof.job_cache import JobCache, entry_for
from chroma_lint.proof.records import Job, Report
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.proof.workers import Workers
from chroma_lint.system.process import TRUE_WORDS

WORKERS_AFTER_SECONDS = 1.0
"""A small project is done by then. In a larger one the workers inherit what has been parsed so far."""
Rebuild = Callable[[Project, Cache | None, str], Bench]
"""Makes the bench of a language afresh, for a worker that can't inherit it."""


class _StubRuns(NamedTuple):
    flag_word: str


_USUAL_STUB_RUNS = _StubRuns(TRUE_WORDS[0])
"""They start before the tests have shown which word the flag takes."""


class _Performer:
    def __init__(self, bench: Bench, store: Cache | None, rebuild: Rebuild) -> None:
        self.bench, self._store, self._rebuild = bench, store, rebuild
        self._inputs = Inputs(bench.codebase.project)
        self.edits = None if store is None else AfterEdits(bench, store)

    def __call__(self, job: Job | _StubRuns) -> Any:
        if isinstance(job, _StubRuns):
            codebase, events = self.bench.codebase, list(self.bench.ecosystem.stub_events(job.flag_word))
            return wire.encode(events), self._inputs.answers(), sorted(codebase.unreadable)
        journal.asked = set()
        report = self.bench.perform(job)
        return entry_for(self._inputs, self.edits, job, report, journal.asked)

    def finish(self) -> None:
        self.bench.codebase.save()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.bench.codebase.project, self._store, self.bench.ecosystem.language, self._rebuild)


def _rebuilt(project: Project, store: Cache | None, language: str, rebuild: Rebuild) -> _Performer:
    return _Performer(rebuild(project, store, language), store, rebuild)


class Jobs:
    def __init__(
        self, bench: Bench, store: Cache | None, rebuild: Rebuild, workers: int, progress: Callable[[str], None]
    ) -> None:
        self.bench, self._progress = bench, progress
        self.all_languages: Sequence[Jobs] = (self,)
        self._perform = _Performer(bench, store, rebuild)
        edits = self._perform.edits
        self._cache = JobCache(bench, store, edits, self._all_leaves) if store is not None and edits else None
        self._inputs = Inputs(bench.codebase.project)
        self._worker_count = workers
        self._workers: Workers | None = None
        self._done = self._asked = 0
        self._seconds = 0.0

    def reports(self, jobs: Sequence[Job]) -> list[Report]:
        self._asked += len(jobs)
        found = {index: report for index, job in enumerate(jobs) if self._cache and (report := self._cache.get(job))}
        self._done += len(found)
        missing = [position for position in range(len(jobs)) if position not in found]
        for index, entry in self._entries([jobs[position] for position in missing]):
            report = found[missing[index]] = wire.decode(entry["report"])
            self._inputs.adopt(entry["answers"])
            if self._cache is not None:
                self._cache.put(jobs[missing[index]], report, entry)
            self._done += 1
            self._progress(f"{self._done} of {self._asked} jobs")
        return [found[position] for position in range(len(jobs))]

    def stub_events(self, flag_word: str) -> Sequence[StubEvent]:
        if self._workers is None or _StubRuns(flag_word) != _USUAL_STUB_RUNS:
            return self.bench.ecosystem.stub_events(flag_word)
        encoded, answers, unreadable = self._workers.answer_aside()
        self._inputs.adopt(answers)
        for path in unreadable:
            self.bench.codebase.unit(path)  # It notes why, as it did in the worker.
        events: list[StubEvent] = wire.decode(encoded)
        return events

    def close(self, *, at_once: bool) -> None:
        if self._workers is not None:
            self._workers.close(at_once=at_once)

    def _all_leaves(self) -> set[str]:
        return {path for jobs in self.all_languages for path in jobs.bench.leaves}

    def _entries(self, jobs: list[Job]) -> Iterator[tuple[int, Any]]:
        for position, job in enumerate(jobs):
            is_slow = self._seconds > WORKERS_AFTER_SECONDS and len(jobs) - position > 1
            if self._workers is None and is_slow and self._worker_count > 1:
                self._workers = Workers(self._perform, self._worker_count)
                self._workers.start_aside(_USUAL_STUB_RUNS)
            if self._workers is not None:
                yield from ((position + index, entry) for index, entry in self._workers.perform(jobs[position:]))
                return
            began = time.monotonic()
            entry = self._perform(job)
            self._seconds += time.monotonic() - began
            yield position, entry
