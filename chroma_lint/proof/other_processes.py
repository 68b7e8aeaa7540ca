"""What tests in different processes share: the project's files, which one may rewrite and another read.

Where the readers are fewer, they first run with those files unknown. If that casts no doubt, no writer has to run.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from chroma_lint.engine.values import Cause
from chroma_lint.engine.watching import SHARED_FILES
from chroma_lint.proof.outcomes import Outcome
from chroma_lint.proof.records import END_OF_RUN, Job
from chroma_lint.proof.search import Search
from chroma_lint.results import Place

_REMEDY = "Have that test put the file back, or work on a copy in a temporary directory."
_ANY_FILE = ""


def after_other_processes(
    search: Search, outcomes: Sequence[Outcome], everyone: Iterable[tuple[Search, Sequence[Outcome]]]
) -> list[Outcome]:
    """`everyone` has the first runs of each language's tests."""
    sites = {site for each in outcomes for site in each.record.sites}
    sites -= {concern.place for each in outcomes for concern in search.concerns(each)}
    readers = _readers(outcomes, sites)
    suspects = [(other, _may_change_files(first, readers)) for other, first in everyone]
    if not any(jobs for _, jobs in suspects):
        return []
    settled = {site.place for site in search.bench.sites} - sites | search.safe_anyway(sites, next(iter(readers)))
    readers = {search.knowing(job, settled, ()): paths for job, paths in readers.items()}
    if len(readers) < sum(len(jobs) for _, jobs in suspects):
        doubting = search.run([with_any_content(job, paths) for job, paths in readers.items()])
        if not _in_doubt(search, doubting, settled):
            return []
    writers = [each for other, jobs in suspects for each in _watched(other, jobs)]
    jobs = [_finding(job, _changes(writers, job, paths)) for job, paths in readers.items()]
    found = search.refined(search.run([job for job in jobs if job.circumstances.changed_files]), settled)
    return [each.in_doubt(each.job.circumstances.changed_files[0][1]) for each in _in_doubt(search, found, settled)]


def _readers(outcomes: Iterable[Outcome], sites: Collection[Place]) -> dict[Job, set[str]]:
    """The jobs that may get to these sites, with the files that they read."""
    found: dict[Job, set[str]] = {}
    for outcome in (each for each in outcomes if each.job.watched is None):
        if any(site in sites for site in outcome.record.sites):
            set_up = outcome.report.records[0]
            found.setdefault(outcome.job, set()).update(outcome.record.files_read, set_up.files_read)
    return {job: paths for job, paths in found.items() if paths}


def _may_change_files(first: Iterable[Outcome], readers: Iterable[Job]) -> list[Job]:
    """Within one suite, the search for orders sees to that."""
    suites = {job.suite for job in readers}
    jobs = (each.job for each in first if each.report.changes_files or each.report.was_dropped)
    runnable = (job for job in dict.fromkeys(jobs) if job.kind == "tests" and job.suite and not job.takes_no_steps)
    return [job for job in runnable if suites - {job.suite}]


def _watched(search: Search, jobs: Iterable[Job]) -> list[Outcome]:
    sites = [site.place for site in search.bench.sites]
    for_files = (replace(search.knowing(job, sites, ()), watched=(SHARED_FILES,), deletions="none") for job in jobs)
    return search.run(list(for_files))


def _changes(writers: Iterable[Outcome], reader: Job, paths: Collection[str]) -> dict[str, Cause]:
    found: dict[str, Cause] = {}
    for writer in (each for each in writers if each.job.suite != reader.suite):
        changed = (_ANY_FILE,) if writer.report.was_dropped else _lasting(writer)
        file = writer.job.files[0]
        for path in paths if _ANY_FILE in changed else (each for each in changed if each in paths):
            reason = f"{file} may leave {path} changed, and other processes then read it"
            found.setdefault(path, Cause(reason, Place(file, 1), _REMEDY))
    return found


def _lasting(writer: Outcome) -> Sequence[str]:
    """What the set-up changes, a test still finds changed, unless its tear-down puts that right."""
    has_tests = any(each.name not in (writer.record.name, END_OF_RUN) for each in writer.report.records)
    return writer.record.files_changed if writer.is_test or not has_tests else ()


def with_any_content(job: Job, paths: Iterable[str]) -> Job:
    return _finding(job, {path: Cause(f"a test may change {path}", Place(path, 1)) for path in paths})


def _finding(job: Job, changes: Mapping[str, Cause]) -> Job:
    changed = tuple(sorted(changes.items()))
    return replace(job, circumstances=replace(job.circumstances, changed_files=changed), deletions="none")


def _in_doubt(search: Search, outcomes: Iterable[Outcome], settled: Collection[Place]) -> list[Outcome]:
    return [each for each in outcomes if any(concern.place not in settled for concern in search.concerns(each))]
