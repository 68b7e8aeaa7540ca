"""The reports of earlier runs. One is found by all that was in its job's sight, or else by what the job asked."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from chroma_lint.engine.codebase import Cache
from chroma_lint.engine.journal import FILE, STATEMENTS, Question
from chroma_lint.project.inputs import Answers, Inputs
from chroma_lint.project.kept import kept
from chroma_lint.proof import wire
from chroma_lint.proof.after_edits import AfterEdits
from chroma_lint.proof.bench import Bench
from chroma_lint.proof.edits import Changed
from chroma_lint.proof.records import Job, Report

Entry = dict[str, Any]
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError)


def is_worth_keeping(job: Job) -> bool:
    """A job that gets no steps is done sooner than it is looked up."""
    return job.allowance != "spent"


def entry_for(inputs: Inputs, edits: AfterEdits | None, job: Job, report: Report, asked: Iterable[Question]) -> Entry:
    table = wire.encode(report)
    asked = frozenset(asked)
    grounds = edits.grounds(job, table, asked) if edits and is_worth_keeping(job) else None
    sources = {*wire.paths_in(table), *(path for kind, path, _ in asked if kind in (FILE, STATEMENTS))}
    return {"report": table, "answers": inputs.answers(sources), "grounds": grounds}


class JobCache:
    def __init__(self, bench: Bench, store: Cache, edits: AfterEdits, leaves: Callable[[], Collection[str]]) -> None:
        """`leaves` gives those of all languages."""
        self._bench, self._store, self._edits, self._leaves = bench, store, edits, leaves
        self._inputs = Inputs(bench.codebase.project)

    def get(self, job: Job) -> Report | None:
        if not is_worth_keeping(job):
            return None
        with suppress(*_DAMAGE, Changed):
            key = self._key(job)
            entry = kept(key, lambda: self._decoded(key))
            if entry and entry["code"] in (None, self._all_code) and self._inputs.still_hold(entry["answers"]):
                report: Report = entry["report"]
                return report
            return self._from_before_edits(job)
        return None

    def _decoded(self, key: str) -> Entry | None:
        entry = self._store.get(key)
        return {**entry, "report": wire.decode(entry["report"])} if entry else None

    def put(self, job: Job, report: Report, entry: Entry) -> None:
        if not is_worth_keeping(job):
            return
        self._put_for_this_state(job, report, entry["report"], entry["answers"])
        self._store.put(self._lasting_key(job), entry)

    def _put_for_this_state(self, job: Job, report: Report, table: Any, answers: Answers) -> None:
        # What a gap may reach depends on files that the job never saw.
        code = self._all_code if any(record.gaps for record in report.records) else None
        self._store.put(self._key(job), {"report": table, "answers": answers, "code": code})

    def _from_before_edits(self, job: Job) -> Report | None:
        if not (entry := self._store.get(self._lasting_key(job))):
            return None
        answers, grounds = entry["answers"], entry["grounds"]
        others = {path: digest for path, digest in answers["digests"].items() if path not in grounds["files"]}
        if not self._inputs.still_hold({**answers, "digests": others}):
            return None
        report = self._edits.carried_over(job, grounds, entry["report"])
        self._put_for_this_state(job, report, wire.encode(report), self._inputs.answers(answers["digests"]))
        return report

    def _key(self, job: Job) -> str:
        return f"job {self._common} {job!r} {self._inputs.digest(self._bench.in_sight(job))}"

    def _lasting_key(self, job: Job) -> str:
        without_lines = wire.decode(wire.encode(job), lambda path, line: 0)
        # The runner reads these in too many ways to keep track of, so any edit there counts.
        own = self._inputs.digest(job.own_files)
        return f"asked {self._common} {without_lines!r} {own} {self._bench.in_sight(job)}"

    @cached_property
    def _common(self) -> str:
        naming = sorted({(site.place.path, each.path) for site in self._bench.sites for each in site.named_at})
        return self._inputs.surroundings(self._leaves(), (self._bench.loadable, naming))

    @cached_property
    def _all_code(self) -> str:
        sources = self._bench.codebase.sources(self._bench.ecosystem.language)
        return self._inputs.digest([path for path in sources if path not in self._bench.leaves])
