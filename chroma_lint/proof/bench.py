"""Doing one job. Its report depends on the job and on the files that it read, never on the jobs before it."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.effects import Loaded
from chroma_lint.engine.effort import (
    CAREFUL,
    CAREFUL_MODULE,
    GLANCE,
    MAX_LOADING_STEPS,
    PATIENT,
    QUICK,
    QUICK_MODULE,
    Budget,
    Effort,
)
from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.interpreter import TooMuchToLoad
from chroma_lint.engine.load_order import SawChanges
from chroma_lint.engine.values import Cause
from chroma_lint.proof import programs
from chroma_lint.proof.allowances import MAX_STEPS
from chroma_lint.proof.ecosystem import Ecosystem
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.marking import OtherTargets
from chroma_lint.proof.putting_off import may_hide_deletions
from chroma_lint.proof.reach import (
    DESTRUCTION,
    NEEDS_NO_SITE,
    REMOVAL,
    SITES,
    Loadable,
    ReachGraph,
    with_the_means_only,
)
from chroma_lint.proof.records import TOO_MANY_TESTS, Job, Report, UnreadSource, left_open
from chroma_lint.proof.run import Run, TooManySteps
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

STEPS_FOR_TOO_MUCH = 500_000
"""What the search is charged for a job whose modules took all its steps, which are slow ones."""
FIRST_STEPS = 2000
_PASSED_OVER = {"all": 0, "by tests": DESTRUCTION | REMOVAL | NEEDS_NO_SITE, "none": ~SITES}
BRIEF_LOADING_STEPS = 15_000
"""For a site's function by itself, once other sites' have been costly. There may be dozens."""


@dataclass(frozen=True)
class Interests:
    """What the analysis is after, besides the sites."""

    other_targets: OtherTargets
    doubts_in: Callable[[object], Iterable[tuple[Place, Cause]]]
    """What stands in the way of a verdict on an event."""


class Bench:
    def __init__(self, codebase: Codebase, ecosystem: Ecosystem, interests: Interests) -> None:
        self.codebase, self.ecosystem, self.interests = codebase, ecosystem, interests
        self.sites: Sequence[Site] = ecosystem.census()
        self.loads = LoadGraph(codebase.sources(ecosystem.language), ecosystem.loads)
        self._runs: dict[Circumstances, Run] = {}

    @cached_property
    def reach(self) -> ReachGraph:
        reach = ReachGraph(self.codebase, self.ecosystem.linker, self.sites, self.interests.other_targets)
        reach.loadable, reach.runners_own = self.loadable, self._runners_own
        return reach

    @cached_property
    def leaves(self) -> frozenset[str]:
        """The test files that nothing else loads. One that comes or goes means nothing to the others."""
        return self._runners_own - {path for job in self._test_jobs for path in job.support}

    @cached_property
    def _runners_own(self) -> frozenset[str]:
        ecosystem, loads = self.ecosystem, self.loads
        own = {path for job in self._test_jobs for path in (*job.files, *job.support)}
        loaded = {other for path in loads.below(ecosystem.test_files()) for other in loads.loaded_by(path)}
        return frozenset(filter(ecosystem.is_test_code, own - loaded))

    @cached_property
    def _test_jobs(self) -> list[Job]:
        return self.ecosystem.test_jobs("flagged") if self.ecosystem.test_files() else []

    @cached_property
    def loadable(self) -> Loadable:
        holders, leaves = sorted({site.place.path for site in self.sites} - self.leaves), self.leaves
        ways_in = {path: [path, *sorted(self.loads.above(self._naming(path)) - leaves)] for path in holders}
        named = [path for path in holders if any(map(self.ecosystem.may_be_loaded_by_name, ways_in[path]))]
        return Loadable(holders, named, [path for path in named if not self.ecosystem.is_test_code(path)])

    def _naming(self, path: str) -> list[str]:
        """Its loaders, without those that may load any file beside them."""
        stem = posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]
        return [each for each in self.loads.loaders_of(path) if stem == "index" or self.codebase.spells(each, stem)]

    def in_sight(self, job: Job) -> list[str]:
        """The files that a job may load, as far as their spelling shows."""
        return sorted(self.loads.below(job.own_files))

    def perform(self, job: Job) -> Report:
        try:
            return self._perform(job)
        except TooManySteps:
            steps = self._runs[job.circumstances].steps
            return replace(self._perform(replace(job, allowance="spent")), steps=steps)
        except TooMuchToLoad as error:
            # A client that was built on the way was built all the same.
            drafts = self._runs[job.circumstances].drafts
            events = tuple(event for draft in drafts for event in draft.events)
            flag = None if any(draft.flag_use.early_reads for draft in drafts) else error.flag
            report = self._perform(replace(job, allowance="spent"), "what it imports takes too many steps to follow")
            gaps = tuple(gap._replace(flag=flag) for gap in report.records[0].gaps)
            record = replace(report.records[0], events=events, gaps=gaps)
            return replace(report, records=(record,), steps=STEPS_FOR_TOO_MUCH, has_too_much_to_load=True)

    def _perform(self, job: Job, why_not: str = TOO_MANY_TESTS) -> Report:
        if job.circumstances not in self._runs:
            self._runs[job.circumstances] = Run(
                *(self.codebase, self.reach, self.sites, job.circumstances),
                *(self.ecosystem.is_test_code, self.interests.doubts_in),
            )
        run, watched = self._runs[job.circumstances], frozenset(job.watched or job.order.watched)
        loads_carefully = job.is_careful or job.loads_carefully or self.ecosystem.sets_up_by_calls
        module = CAREFUL_MODULE if loads_carefully else QUICK_MODULE
        is_brief = job.kind == "by itself" and job.allowance == "short"
        run.begin(
            Effort(
                _budget_of_a_test(job), module, watched, loading=BRIEF_LOADING_STEPS if is_brief else MAX_LOADING_STEPS
            )
        )
        # Orders prove nothing unless all writers are found, and a closer look that is dropped leaves the first look's
        # result. So one such job may as well stop where all others would.
        run.max_steps = MAX_STEPS if job.watched is not None or job.is_careful else sys.maxsize
        run.tests_are_alone = not job.order.before and not job.circumstances.changed_files
        self.reach.look_at(self.in_sight(job))
        run.unsettled = ~sum(self.reach.site_bits.get(place, 0) for place in job.settled)
        if job.kind != "tests" and job.allowance != "spent":
            run.unsettled &= SITES
            programs.run_program(run, self.ecosystem, job)
            return self._report(run, job)
        footprint = self.reach.whole([*job.files, *job.support])
        run.hopeless = sum(self.reach.site_bits.get(place, 0) for place in job.hopeless)
        passed_over = _PASSED_OVER["none" if job.allowance == "spent" else job.deletions]
        run.unsettled &= ~passed_over
        targets = with_the_means_only(footprint.targets | self.reach.beyond_names(footprint.traits), footprint.traits)
        may_matter = targets & run.unsettled
        if job.allowance == "spent":
            return Report(
                (left_open(job, self.reach.places(may_matter), why_not),),
                self.ecosystem.count_tests(job),
                passed_over_deletions=bool(targets & passed_over),
                was_dropped=True,
            )
        is_run = (
            may_matter or job.runs_all or job.watched is not None or job.order.before or self.ecosystem.must_run(job)
        )
        tests = self.ecosystem.run_tests(run, job) if is_run else self.ecosystem.count_tests(job)
        return replace(
            self._report(run, job),
            tests=tests,
            passed_over_deletions=bool(targets & passed_over) or may_hide_deletions(run),
            sites=tuple(self.reach.places(footprint.targets)),
            rebinds=tuple(sorted({*footprint.names(Kind.REBINDS), *footprint.names(Kind.ALTERS)})),
            globals_used=tuple(sorted({mark.rpartition(":")[2] for mark in footprint.names(Kind.GLOBAL)})),
            changes_process=bool(footprint.traits & Trait.LASTS),
            changes_files=bool(footprint.traits & (Trait.WRITES_FILES | Trait.REMOVES_FILES)),
            sensitive=self._sensitive(run) if footprint.traits & (Trait.ALTERS_PROCESS | Trait.LASTS) else (),
            saw_changes=tuple(
                sorted({each.path for draft in run.drafts for each in draft.notes if type(each) is SawChanges})
            ),
        )

    def _report(self, run: Run, job: Job) -> Report:
        unread = [
            UnreadSource(path, error.reason, error.line, trace) for path, (error, trace) in run.unreadable.items()
        ]
        return replace(run.report(), unread=tuple(unread), loaded=tuple(sorted(_loaded(run))))

    def _sensitive(self, run: Run) -> tuple[str, ...]:
        later = _loaded(run) - run.loaded_for_all
        return tuple(sorted(path for path in later if self.reach.on_load(path).traits & Trait.READS_ENVIRONMENT))


def _budget_of_a_test(job: Job) -> Budget:
    if job.glance:
        return GLANCE
    if job.is_careful:
        return CAREFUL if job.allowance == "ample" else PATIENT
    # What a test is broken off before would have to count as changed for all others.
    if job.watched or job.order.watched:
        return PATIENT
    return replace(QUICK, exact=FIRST_STEPS) if job.runs_all else QUICK


def _loaded(run: Run) -> set[str]:
    return {note.path for draft in run.drafts for note in draft.notes if type(note) is Loaded}
