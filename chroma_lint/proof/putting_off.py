"""One file's tests, where one after another runs out of fuel. The rest stay open, until a closer look asks for them."""

from __future__ import annotations

from chroma_lint.engine.effort import CUT_SHORT, OUT_OF_FUEL
from chroma_lint.engine.interpreter import Gap
from chroma_lint.engine.values import Cause
from chroma_lint.proof.reach import SITES
from chroma_lint.proof.records import SET_UP, Job
from chroma_lint.proof.run import Draft, Run
from chroma_lint.results import Place, Step

WASTED_STEPS = 100_000
"""What a file's tests that ran out of fuel may take together, before others like them are put off."""


def put_off(run: Run, job: Job, name: str, place: Place, targets: int) -> bool:
    """Only a test is put off that can get to no site but those which the unfinished ones left open."""
    unfinished = [each for each in run.drafts if OUT_OF_FUEL in each.notes]
    is_first_run = job.only is None and job.watched is None and not job.order.before and not job.is_careful
    if not is_first_run or sum(each.steps for each in unfinished) < WASTED_STEPS:
        return False
    undecided = targets & run.unsettled & SITES
    for draft in unfinished:
        for _, left_open in draft.gaps:
            undecided &= ~left_open
    if undecided:
        return False
    cause = Cause("the tests before it in its file take too many steps to follow", place, "Mock what they don't test.")
    leave_open(run, name, targets, cause)
    return True


def leave_open(run: Run, name: str, targets: int, cause: Cause) -> None:
    """Keeps a record of a test that isn't followed."""
    sites = targets & run.unsettled & SITES
    gap = Gap(cause, sites, name, (Step(cause.place, "this test wasn't followed"),))
    run.keep(Draft(name, targets, gaps={(cause, sites): gap}, notes={CUT_SHORT, OUT_OF_FUEL}, was_put_off=True))


def may_hide_deletions(run: Run) -> bool:
    """Once some site is settled, a costly set-up is broken off early."""
    is_hasty = bool(~run.unsettled & SITES)
    unfinished = (
        each
        for each in run.drafts
        if each.was_put_off or (is_hasty and each.name == SET_UP and OUT_OF_FUEL in each.notes)
    )
    return any(each.targets & ~SITES for each in unfinished)
