"""The driver of a run for stubs. No site lies behind the work that it gives up, so it keeps a list of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from chroma_lint.engine.effort import OUT_OF_FUEL
from chroma_lint.engine.journal import journal
from chroma_lint.engine.values import Value
from chroma_lint.proof.driver import Driver, Ending
from chroma_lint.proof.run import Run
from chroma_lint.proof.stub_events import Unfinished
from chroma_lint.results import Place, Trace

_TOO_LONG = "it takes too many steps to follow", "Move its stubs and skip guards to a smaller test or file."


class StubDriver(Driver):
    def __init__(self, run: Run, directory: str, unfinished: dict[Place, Unfinished]) -> None:
        super().__init__(run, directory)
        self._unfinished = unfinished
        self.raised_in: set[str] = set()
        self.broken_off: set[str] = set()

    def step(
        self,
        entry: str,
        trace: Trace,
        targets: int,
        action: Callable[[], object],
        *,
        in_test: bool = False,
        is_whole: bool = True,
        code: Callable[[], Iterable[Value]] | None = None,
    ) -> Ending:
        """What isn't finished is reported as such, so nothing is made unknown."""
        journal.notes.discard(OUT_OF_FUEL)
        self.run.draft.gaps.clear()
        ending = super().step(entry, trace, targets, action, in_test=in_test, is_whole=is_whole, code=list)
        if ending.raised is not None:
            self.raised_in.add(entry)
        causes = (gap.cause for gap in self.run.draft.gaps.values() if gap.is_internal_error)
        errors = ((cause.reason, cause.remedy) for cause in causes)
        if why := _TOO_LONG if OUT_OF_FUEL in journal.notes else next(errors, None):
            place = trace[0].place if trace else Place(entry.partition("::")[0], 1)
            self.broken_off.add(entry)
            self._unfinished.setdefault(place, Unfinished(entry, place, *why))
        return ending
