"""One search for targets: what it has found, what it still looks for, and how much fuel it has left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from chroma_lint.chroma.events import Connection, Destruction
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.interpreter import Gap
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.reach import DESTRUCTION, ReachGraph
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place, Trace, Verdict
from chroma_lint.system.process import Circumstances

if TYPE_CHECKING:
    from chroma_lint.proof.driver import Driver

ENTRY_FUEL = 300_000
SPARE_FUEL = 20_000
"""While a run has taken fewer steps, it also does what the reach graph calls needless, and shares no state."""
LONG_RUN = 100_000
"""Past this many steps one leak settles a site, and so does a proof that it is safe for any caller."""
SITE_FUEL = 700_000
"""Past this many, a site that a great many tests reach is given up, to leave fuel for the others."""
MANY_VISITS = 40
RUN_FUEL = 1_300_000
"""Past this many, whatever is left is a gap."""
ENOUGH_LEAKS = 3
MAX_SECOND_TRIES = 4


@dataclass
class Run:
    """All the processes of one ecosystem under one set of circumstances."""

    codebase: Codebase
    reach: ReachGraph
    sites: Sequence[Site]
    circumstances: Circumstances
    is_test_code: Callable[[str], bool]
    wanted: int = -1
    """The targets to look for."""
    verdict: Callable[[Connection], Verdict] = lambda connection: "unproven"
    """Says which sites are settled, and which tests deserve a closer look."""
    progress: Callable[[str], None] = lambda text: None

    safe_anyway: Callable[[int], int] = lambda wanted: 0
    """Those of some sites that are safe whoever calls them."""

    drivers: list[Driver] = field(default_factory=list)
    finished: set[str] = field(default_factory=set)
    """The entry points that ran to their end."""
    unreadable: dict[str, tuple[Unreadable, Trace]] = field(default_factory=dict)
    steps: int = 0
    limit: int = field(default_factory=lambda: RUN_FUEL)
    is_brisk: bool = False
    entry_fuel: int = field(default_factory=lambda: ENTRY_FUEL)
    abandoned: set[Place] = field(default_factory=set)
    """Sites that the run stopped looking for although they weren't settled."""
    behind_gaps: int = 0
    visits: Counter[Place] = field(default_factory=Counter)
    doubts: Counter[Place] = field(default_factory=Counter)
    leaks: Counter[Place] = field(default_factory=Counter)

    @property
    def spare_fuel(self) -> int:
        return SPARE_FUEL - self.steps

    @property
    def has_spare_fuel(self) -> bool:
        return self.spare_fuel > 0

    def is_worth_running(self, targets: int) -> bool:
        return bool(targets & self.wanted) or self.has_spare_fuel

    @contextmanager
    def fresh_allowance(self, targets: int, fuel: int = SITE_FUEL) -> Iterator[None]:
        """For work on these targets alone, which the search for sites must not starve."""
        limit, self.limit = self.limit, max(self.limit, self.steps + fuel if fuel else 0)
        others, self.wanted = self.wanted & ~targets, self.wanted & targets
        try:
            yield
        finally:
            self.limit, self.wanted = limit, self.wanted | others

    def deserves_care(self, events: Sequence[object], gaps: Sequence[int]) -> bool:
        """Whether what a brisk try found has to be confirmed, or may be cleared, by a careful one."""
        leaking, doubted = self._trouble(events, gaps)
        # A site that care has left unproven many times stays so, and further care would only cost time.
        return (
            any(self.leaks[place] < ENOUGH_LEAKS and self._is_wanted(place) for place in leaking)
            or any(self.doubts[place] < MAX_SECOND_TRIES and self._is_wanted(place) for place in doubted)
            or any(isinstance(event, Destruction) and self.wanted & DESTRUCTION for event in events if _is_real(event))
        )

    def _abandon(self, place: Place) -> None:
        self.abandoned.add(place)
        self.wanted &= ~self.reach.site_bits.get(place, 0)

    def _is_wanted(self, place: Place) -> bool:
        return bool(self.wanted & self.reach.site_bits.get(place, -1))

    def _trouble(self, events: Sequence[object], gaps: Sequence[int]) -> tuple[set[Place], set[Place]]:
        """The sites that leak, and those in doubt."""
        verdicts = {(each.site, self.verdict(each)) for each in events if isinstance(each, Connection)}
        doubted = {place for targets in gaps for place, bit in self.reach.site_bits.items() if bit & targets}
        doubted.update(place for place, verdict in verdicts if verdict == "unproven")
        return {place for place, verdict in verdicts if verdict == "violation"}, doubted

    def note_progress(self, events: Sequence[object], gaps: Sequence[int]) -> None:
        """Stops looking for the sites that are settled."""
        leaking, doubted = self._trouble(events, gaps)
        self.leaks.update(leaking)
        self.doubts.update(doubted)
        self.visits.update({event.site for event in events if isinstance(event, Connection)})
        for place, count in self.visits.items() if self.steps > SITE_FUEL else ():
            if count >= MANY_VISITS and self._is_wanted(place) and not self.is_test_code(place.path):
                self._abandon(place)
        for place, count in () if self.has_spare_fuel else self.leaks.items():
            if count >= ENOUGH_LEAKS or self.steps > LONG_RUN:
                self.wanted &= ~self.reach.site_bits.get(place, 0)
        self.behind_gaps |= reduce(or_, gaps, 0)
        if self.steps > LONG_RUN:
            for place, count in self.doubts.items():
                # It stays unproven, and the search for a plain leak has had its share.
                is_lost = count >= MAX_SECOND_TRIES or self.behind_gaps & self.reach.site_bits.get(place, 0)
                if is_lost and (self.circumstances.any_environment or self.steps > SITE_FUEL // 2):
                    self._abandon(place)
            safe_anyway, self.safe_anyway = self.safe_anyway, lambda wanted: 0
            self.wanted &= ~safe_anyway(self.wanted)
        if self.steps > 3 * LONG_RUN and (self.leaks or self.abandoned):
            self.wanted &= ~DESTRUCTION

    @property
    def events(self) -> list[object]:
        return [event for driver in self.drivers for event in driver.process.events]

    @property
    def gaps(self) -> list[Gap]:
        return [gap for driver in self.drivers for gap in driver.it.gaps.values()]


def _is_real(event: object) -> bool:
    return any(target.store.kind in ("directory", "server") for target in getattr(event, "targets", ()))
