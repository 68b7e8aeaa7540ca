"""A record together with the job that it came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from chroma_lint.engine.values import Cause
from chroma_lint.proof.records import SET_UP, Gap, Job, Record, Report
from chroma_lint.results import Place
from chroma_lint.system.process import FlagUse

Event = TypeVar("Event")


@dataclass(frozen=True, eq=False)
class Outcome:
    job: Job
    report: Report
    record: Record
    was_refined: bool = False
    closer_report: Report | None = None
    """The record's own, where it comes from a closer look."""

    @property
    def events(self) -> tuple[object, ...]:
        return self.record.events

    @property
    def open_sites(self) -> tuple[Place, ...]:
        """Those behind its gaps, each once."""
        return tuple(dict.fromkeys(site for gap in self.record.gaps for site in gap.sites))

    @property
    def is_final(self) -> bool:
        """Whether a closer look would show no more."""
        return self.was_refined or self.job.is_careful or self.report.was_dropped or not self.record.was_cut_short

    @property
    def is_test(self) -> bool:
        return self.job.kind == "tests" and self.record.name != SET_UP

    @property
    def is_alone(self) -> bool:
        """Whether it comes from a file's first run, rather than from the search for orders or a glance."""
        job = self.job
        return not (job.order.before or job.glance or job.circumstances.changed_files) and job.watched is None

    @cached_property
    def reads(self) -> frozenset[int]:
        return (self.closer_report or self.report).cells_among(self.record.reads)

    def in_doubt(self, cause: Cause) -> Outcome:
        """For a run that may never happen. Its events can make a site unproven, but no violation."""
        events: tuple[Any, ...] = self.events
        doubted = (replace(each, doubt=cause) if getattr(each, "doubt", cause) is None else each for each in events)
        return replace(self, record=replace(self.record, events=tuple(doubted)))

    def replaced_by(self, closer: Outcome | None) -> Outcome:
        """A closer look that runs out of fuel may have shown less than the first."""
        if closer is None:  # Followed closely, the set-up ends the run.
            return replace(self, record=Record(self.record.name, self.record.sites), was_refined=True)
        if closer.report.was_dropped or (closer.record.ran_out_of_fuel and not self.record.ran_out_of_fuel):
            return replace(self, was_refined=True)
        return replace(self, record=closer.record, was_refined=True, closer_report=closer.report)


def outcomes_of(job: Job, report: Report) -> list[Outcome]:
    """A job that had nothing to run still has an outcome, for its report."""
    return [Outcome(job, report, record) for record in report.records or (Record(SET_UP),)]


@dataclass
class Runs:
    """The outcomes of the suites, and of the code that is an entry point by itself."""

    suites: list[Outcome] = field(default_factory=list)
    programs: list[Outcome] = field(default_factory=list)

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Runs:
        suites = [each for each in outcomes if each.job.kind == "tests"]
        return cls(suites, [each for each in outcomes if each.job.kind != "tests"])

    def __add__(self, other: Runs) -> Runs:
        return Runs(self.suites + other.suites, self.programs + other.programs)

    def __iter__(self) -> Iterator[Outcome]:
        return iter((*self.suites, *self.programs))

    def events(self, kind: type[Event], *, in_suites: bool = False) -> list[Event]:
        outcomes = self.suites if in_suites else self
        return [event for outcome in outcomes for event in outcome.events if isinstance(event, kind)]

    @property
    def gaps(self) -> list[Gap]:
        return [gap for outcome in self for gap in outcome.record.gaps]

    @property
    def flag_uses(self) -> list[FlagUse]:
        return [outcome.record.flag_use for outcome in self]

    @property
    def accepted_word(self) -> str:
        """The word for "on" that passes every comparison of the flag in these runs."""
        return FlagUse(accepted=[words for use in self.flag_uses for words in use.accepted]).best_word()

    @property
    def read_flag(self) -> bool:
        return any(use.was_read for use in self.flag_uses)
