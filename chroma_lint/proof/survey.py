"""Running one ecosystem's code in each world that the verdicts need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.production import NOTHING, Production, production_of
from chroma_lint.chroma.safety import needs_production, safety_of
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.interpreter import Gap
from chroma_lint.proof.ecosystem import Ecosystem
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.production_files import ProductionFiles
from chroma_lint.proof.programs import called_only_by_tests, run_by_itself, run_programs
from chroma_lint.proof.reach import SITES, ReachGraph
from chroma_lint.proof.run import LONG_RUN, Run
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.results import Place, Verdict, World
from chroma_lint.system.process import TRUE_WORDS, Circumstances, FlagUse

Event = TypeVar("Event")
LOCAL_PROOF_FUEL = 25_000


@dataclass
class Runs:
    """One set of circumstances: the suites, and the code that is an entry point by itself."""

    suites: list[Run] = field(default_factory=list)
    programs: list[Run] = field(default_factory=list)

    def __add__(self, other: Runs) -> Runs:
        return Runs(self.suites + other.suites, self.programs + other.programs)

    def __iter__(self) -> Iterator[Run]:
        return iter((*self.suites, *self.programs))

    def events(self, kind: type[Event], *, in_suites: bool = False) -> list[Event]:
        runs = self.suites if in_suites else self
        return [event for run in runs for event in run.events if isinstance(event, kind)]

    @property
    def gaps(self) -> list[Gap]:
        return [gap for run in self for gap in run.gaps]

    @property
    def flag_uses(self) -> list[FlagUse]:
        return [driver.process.flag_use for run in self for driver in run.drivers]

    @property
    def accepted_word(self) -> str:
        """The word for "on" that passes every comparison of the flag in these runs."""
        return FlagUse(accepted=[words for use in self.flag_uses for words in use.accepted]).best_word()

    @property
    def read_flag(self) -> bool:
        return any(use.was_read for use in self.flag_uses)

    @property
    def read_ambient(self) -> bool:
        return any(driver.process.read_ambient for run in self for driver in run.drivers)


class Survey:
    """Each world is run when it is first asked for."""

    def __init__(
        self, codebase: Codebase, ecosystem: Ecosystem, *, all_code: bool, progress: Callable[[str], None]
    ) -> None:
        self.codebase, self.ecosystem, self.all_code, self.progress = codebase, ecosystem, all_code, progress
        self.sources = codebase.sources(ecosystem.language)
        self.sites = ecosystem.census()
        self.loads = LoadGraph(self.sources, ecosystem.loads)
        self.production_files = ProductionFiles(codebase, self.loads, ecosystem.language, ecosystem.is_test_code)
        self._landmarks = list(ecosystem.landmarks(self.sites))
        self.flag_word = TRUE_WORDS[0]
        self.left_to_local_proof: set[Place] = set()
        """Sites that long runs stopped looking for."""
        self._by_itself: dict[Place, Runs] = {}
        self.finished = Runs()
        """Every run so far."""

    @cached_property
    def reach(self) -> ReachGraph:
        """For the flagged and bare worlds."""
        loads = self.loads if self.all_code else self.loads.within(self.ecosystem.test_files())
        return ReachGraph(self.codebase, loads, self.sites, self._landmarks, self.ecosystem.is_test_code)

    @cached_property
    def _production_reach(self) -> ReachGraph:
        return self.reach if self.all_code else ReachGraph(self.codebase, self.loads, self.sites, ())

    def bits_of(self, places: Iterable[Place]) -> int:
        return sum({self.reach.site_bits.get(place, 0) for place in places})

    @cached_property
    def flagged(self) -> Runs:
        """With the variables that nothing sets unset."""
        runs = self._run(Circumstances("flagged", self.flag_word))
        word = runs.accepted_word
        if word != self.flag_word:
            self.flag_word = word
            return self._run(Circumstances("flagged", word))
        return runs

    @cached_property
    def stub_events(self) -> Sequence[StubEvent]:
        return self.ecosystem.stub_events(self.flagged.accepted_word)

    def in_any_environment(self, wanted: int) -> Runs:
        for run in (run for run in self.flagged.suites if run.steps > 3 * LONG_RUN):
            # At that cost, a site that is unproven already isn't worth a second search.
            wanted &= ~self.bits_of(run.abandoned)
            for gap in run.gaps:
                wanted &= ~gap.targets
        if not wanted or not self.flagged.read_ambient:
            return Runs()
        return self._run(Circumstances("flagged", self.flag_word, any_environment=True), wanted)

    @property
    def _leaking(self) -> int:
        """The sites that the flagged world has already stopped looking for."""
        return sum({~run.wanted & self.bits_of(run.leaks) for run in self.flagged.suites})

    @property
    def has_bare_world(self) -> bool:
        """Whether a plain run can differ from a flagged one."""
        return (self.flagged.read_flag and self._spells_flag) or self.ecosystem.depends_on_launch

    @cached_property
    def _spells_flag(self) -> bool:
        """Code that goes through all variables reads the flag too. It matters only if something then asks for it."""
        endings = ["_".join(flag.lower().split("_")[-2:]).encode() for flag in self.codebase.settings.flags]
        spellings = {spelling for ending in endings for spelling in (ending, ending.upper())}
        paths = (*self.sources, *(path for path in self.codebase.project.digests if path in self.codebase.files))
        return any(spelling in self.codebase.content(path) for path in paths for spelling in spellings)

    @cached_property
    def bare(self) -> Runs:
        if not self.has_bare_world:
            return Runs(self.flagged.suites)
        return self._run(Circumstances("bare", None), SITES & ~self._leaking)

    @cached_property
    def production(self) -> Runs:
        return self.production_with(None)

    def production_for(self, events: Iterable[object]) -> Production:
        """What production opens, if that matters to any of the events."""
        is_needed = any(needs_production(event, self.codebase.settings) for event in events)
        return self._opened_by_production if is_needed else NOTHING

    @cached_property
    def _opened_by_production(self) -> Production:
        connections = self.production.events(Connection)
        entries = {connection.entry for connection in connections}
        for_tests = {entry for run in self.production for entry in called_only_by_tests(run, entries)}
        return production_of(connections, self.codebase.settings, for_tests)

    def production_with(self, flag: str | None) -> Runs:
        return self._run(Circumstances("production", flag), SITES)

    def world(self, name: World) -> Runs:
        return self.flagged if name == "flagged" else self.bare if name == "bare" else self.production

    def by_itself(self, place: Place) -> Runs:
        """The definition around a site, run for any arguments and any environment."""
        if place not in self._by_itself:
            run = self._new(Circumstances("flagged", self.flag_word, any_environment=True), self.bits_of([place]))
            run.safe_anyway, run.entry_fuel = lambda wanted: 0, LOCAL_PROOF_FUEL
            run_by_itself(run, self.ecosystem, place)
            self._by_itself[place] = Runs(programs=[run])
            self.finished += self._by_itself[place]
        return self._by_itself[place]

    @cached_property
    def production_names_flag(self) -> bool:
        """Whether any file that production may run on the way to a site spells the flag."""
        holders = {site.place.path for site in self.sites}
        flags = [flag.encode() for flag in self.codebase.settings.flags]
        naming = (path for path in self.sources if any(flag in self.codebase.content(path) for flag in flags))
        return bool(holders) and any(map(self.production_files.is_entry_point, naming))

    def _new(self, circumstances: Circumstances, wanted: int) -> Run:
        def progress(path: str) -> None:
            self.progress(f"{circumstances.world}: {path}")

        def verdict(connection: Connection) -> Verdict:
            safeties = {safety_of(target, self.codebase.settings) for target in connection.targets}
            # Production is run only to see where it goes, so there any sure visit counts towards settling a site.
            is_leak = (safeties == {"default"} or circumstances.world == "production") and connection.doubt is None
            is_safe = safeties == {"isolated"} and not needs_production(connection, self.codebase.settings)
            return "violation" if is_leak else "proven" if is_safe else "unproven"

        is_test_code = self.ecosystem.is_test_code
        reach = self._production_reach if circumstances.world == "production" else self.reach
        run = Run(self.codebase, reach, self.sites, circumstances, is_test_code, wanted, verdict, progress)
        if circumstances.world == "flagged":
            run.safe_anyway = self._give_up_safe
        return run

    def _give_up_safe(self, wanted: int) -> int:
        calls = (site.place for site in self.sites if site.is_call and self.bits_of([site.place]) & wanted)
        reachable = self.reach.within(self.ecosystem.test_files())
        for place in (place for place in calls if self.bits_of([place]) & reachable):
            (run,) = self.by_itself(place)
            verdicts = {run.verdict(each) for each in run.events if isinstance(each, Connection) and each.site == place}
            if verdicts == {"proven"}:
                self.left_to_local_proof.add(place)
        return self.bits_of(self.left_to_local_proof)

    def _run(self, circumstances: Circumstances, wanted: int = -1) -> Runs:
        runs, world = Runs(), circumstances.world
        if (
            world != "production"
            and (self.sites or (self._landmarks and wanted != SITES))
            and self.ecosystem.test_files()
        ):
            runs.suites.append(self._new(circumstances, wanted))
            self.ecosystem.run_suites(runs.suites[0])
        if self.sites and (world == "production" or (world == "flagged" and self.all_code)):
            runs.programs.append(self._new(circumstances, wanted))
            tests = frozenset(self.ecosystem.test_files())
            is_entry = self.production_files.is_entry_point if world == "production" else lambda path: path not in tests
            run_programs(runs.programs[0], self.ecosystem, list(filter(is_entry, self.sources)))
        self.finished += runs
        return runs
