"""Whether a plain run sets the flag for a file's tests, whatever the file itself holds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

from chroma_lint.proof.records import Job
from chroma_lint.proof.search import Search


class FlagInSetUp:
    """The smallest file stands for all that the runner starts alike."""

    def __init__(self, search: Search, plain_jobs: Sequence[Job]) -> None:
        self._search, content = search, search.bench.codebase.content
        by_size = sorted(plain_jobs, key=lambda job: -sum(len(content(path)) for path in job.files))
        self._smallest = {_start_of(job): job for job in by_size}
        self._answers: dict[Hashable, bool] = {}

    def for_all(self) -> bool:
        return all(map(self.for_job, self._smallest.values()))

    def for_job(self, job: Job) -> bool:
        if (start := _start_of(job)) not in self._answers:
            self._answers[start] = self._is_set_first(self._smallest[start])
        return self._answers[start]

    def _is_set_first(self, job: Job) -> bool:
        outcomes = self._search.run([replace(job, only=(), runs_all=True, ends_run=False)])
        uses = [each.record.flag_use for each in outcomes]
        is_set = any(
            all(step.place.path not in job.files for step in write) for use in uses for write in use.sure_writes
        )
        return is_set and not any(use.early_reads for use in uses)


def _start_of(job: Job) -> Hashable:
    """After its first line, a suite's name tells the processes of one launch apart."""
    return job.suite.partition("\n")[0], job.support
