"""Running one ecosystem's code in each world that the verdicts need."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from chroma_lint.chroma.concerns import concerns_in
from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.production import NOTHING, Production, production_of
from chroma_lint.chroma.safety import needs_production
from chroma_lint.proof.jobs import Jobs
from chroma_lint.proof.other_language import gaps_behind_programs
from chroma_lint.proof.outcomes import Outcome, Runs
from chroma_lint.proof.production_files import ProductionFiles
from chroma_lint.proof.programs import entry_name
from chroma_lint.proof.records import Gap, Job, SkipPassed
from chroma_lint.proof.roots import Roots, called_only_by_tests, run_programs
from chroma_lint.proof.search import Concern, Search
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.results import Place, World
from chroma_lint.system.process import TRUE_WORDS, Circumstances

_MAY_SET_VARIABLES = re.compile(r"\.env\b|\.(ini|toml|cfg|ya?ml|json|sh)$|[Mm]akefile$")


class Survey:
    """Each world is run when it is first asked for."""

    def __init__(self, jobs: Jobs, is_asked_for: Callable[[str], bool], *, all_code: bool) -> None:
        """The test files that are asked for are followed even to a site that is known to leak."""
        bench = jobs.bench
        self.codebase, self.ecosystem, self.sites, self.loads = (
            bench.codebase,
            bench.ecosystem,
            bench.sites,
            bench.loads,
        )
        self.all_code, self._is_asked_for = all_code, is_asked_for
        self.sources = self.codebase.sources(self.ecosystem.language)
        self.production_files = ProductionFiles(
            self.codebase, self.loads, self.ecosystem.language, self.ecosystem.is_test_code
        )
        self._bench = bench
        self.flag_word = TRUE_WORDS[0]
        self.all_languages: Sequence[Survey] = (self,)
        """Tests in one language may share a store with production in the other."""
        self.search = Search(jobs, self._concerns)
        self.unproven: set[Place] = set()
        """Once the sites are judged. A run without the flag can add nothing about these."""
        self.finished = Runs()
        """Every run so far."""
        self._places = [site.place for site in self.sites]

    @cached_property
    def gaps_from_other_languages(self) -> list[Gap]:
        """The ways to this language's sites through the child processes of another's tests."""
        starting, gaps = self.ecosystem.starting, list[Gap]()
        for other in self.all_languages if self._places else ():
            if other is not self:
                loaded = other.loads.below(other.ecosystem.test_files())
                gaps += gaps_behind_programs(
                    self.codebase, other.ecosystem.starting, loaded, starting, self.loads, self._places
                )
        return gaps

    def _concerns(self, outcome: Outcome) -> Iterator[Concern]:
        events, is_production = outcome.record.events, outcome.job.circumstances.world == "production"
        production = NOTHING if is_production else self.production_for(events)
        seen = production if outcome.job.kind == "tests" else production.as_seen_by_itself()
        return concerns_in(events, self.codebase.settings, seen)

    @cached_property
    def flagged(self) -> Runs:
        """With the variables that nothing sets unset."""
        first = self._alone(Circumstances("flagged", self.flag_word))
        if (word := Runs.of(first).accepted_word) != self.flag_word:
            self.flag_word = word
            first = self._alone(Circumstances("flagged", word))
        return self._in_full(first, ())

    @cached_property
    def stub_events(self) -> Sequence[StubEvent]:
        return self.ecosystem.stub_events(self.flagged.accepted_word)

    def in_any_environment(self, settled: Collection[Place]) -> Runs:
        """The tests that read a variable which nothing sets, again, for the other sites."""
        first = [each for each in self.flagged if not each.job.order.before and each.job.watched is None]
        return self._note(self.search.in_any_environment(first, settled))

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
        passed: dict[tuple[str, ...], set[Place]] = {}
        for outcome in self.flagged.suites:
            skips = (event.place for event in outcome.events if isinstance(event, SkipPassed))
            passed.setdefault(outcome.job.files, set()).update(skips)
        jobs = self._test_jobs(Circumstances("bare", None))
        jobs = [replace(job, passed=tuple(sorted(passed.get(job.files, ())))) for job in jobs]
        settled = self.search.leaking(self.flagged) | self.unproven
        return self._in_full(self.search.each_alone(jobs, settled, self._is_asked_for), settled)

    @cached_property
    def production(self) -> Runs:
        return self.production_with(None)

    def production_for(self, events: Iterable[object]) -> Production:
        """What production opens, if that matters to any of the events."""
        found = NOTHING
        if any(needs_production(event, self.codebase.settings) for event in events):
            for survey in self.all_languages:
                found |= survey._opened_by_production
        return found

    @cached_property
    def _opened_by_production(self) -> Production:
        connections = self.production.events(Connection)
        entries = {connection.entry for connection in connections}
        for_tests = set(called_only_by_tests(self.codebase, self.loads, self.ecosystem.is_test_code, entries))
        left_open = {site for each in self.production for site in each.open_sites}
        is_whole = left_open.issubset(each.site for each in connections if each.entry not in for_tests)
        return replace(production_of(connections, self.codebase.settings, for_tests), is_whole=is_whole)

    @property
    def is_production_in_part(self) -> bool:
        """Another caller of a site that production is known to reach may open another database."""
        return any(each.job.settled or each.open_sites for each in self.production)

    def production_with(self, flag: str | None) -> Runs:
        paths = filter(self.production_files.is_entry_point, self._above_sites)
        return self._note(self._programs(list(paths), Circumstances("production", flag)))

    def world(self, name: World) -> Runs:
        return self.flagged if name == "flagged" else self.bare if name == "bare" else self.production

    @cached_property
    def in_new_directories(self) -> set[Place]:
        """The sites in test code that no other test can turn to a real store, unless it has Chroma use a server."""
        codebase = self.codebase
        places = [site.place for site in self.sites if site.is_call and site.constructor.endswith("PersistentClient")]
        found = self.ecosystem.given_new_directories(places, self._bench.leaves) if places else set()
        paths = (*self.sources, *filter(_MAY_SET_VARIABLES.search, codebase.project.files))
        is_redirected = found and any(b"chroma_api_impl" in codebase.content(path).lower() for path in paths)
        return set() if is_redirected or codebase.settings.require_namespace else found

    def by_itself(self, place: Place) -> Runs:
        """The definition around a site, run for any arguments and any environment."""
        functions = Roots(self.codebase, self.loads, ()).functions(place.path)
        around = [each for each in functions if each.first_line <= place.line <= each.last_line][-1:]
        circumstances = Circumstances("flagged", self.flag_word, any_environment=True)
        only = tuple(entry_name(place.path, each) for each in around)
        job = Job("by itself", (place.path,), circumstances=circumstances, only=only)
        return Runs.of(self.search.run([job]))

    @cached_property
    def production_names_flag(self) -> bool:
        """Whether any file that production may run on the way to a site spells the flag."""
        flags = [flag.encode() for flag in self.codebase.settings.flags]
        naming = (path for path in self.sources if any(flag in self.codebase.content(path) for flag in flags))
        return bool(self.sites) and any(map(self.production_files.is_entry_point, naming))

    @cached_property
    def _above_sites(self) -> list[str]:
        """The nearest first."""
        return list(self.loads.distances(sorted({place.path for place in self._places}))) if self.sites else []

    def _test_jobs(self, circumstances: Circumstances) -> list[Job]:
        ecosystem = self.ecosystem
        is_needed = any(survey.sites for survey in self.all_languages) or any(
            map(ecosystem.may_hold_site, self.sources)
        )
        jobs = ecosystem.test_jobs(circumstances.world) if is_needed and ecosystem.test_files() else []
        return [replace(job, circumstances=circumstances) for job in jobs]

    def _alone(self, circumstances: Circumstances) -> list[Outcome]:
        tests = frozenset(self.ecosystem.test_files()) if self.all_code else frozenset()
        others = [path for path in self._above_sites if path not in tests] if self.all_code else []
        return [
            *self.search.each_alone(self._test_jobs(circumstances), (), self._is_asked_for),
            *self._programs(others, circumstances),
        ]

    def _programs(self, paths: Sequence[str], circumstances: Circumstances) -> list[Outcome]:
        return run_programs(self.search, Roots(self.codebase, self.loads, paths), paths, circumstances, _sure_way)

    def _in_full(self, first: list[Outcome], settled: Collection[Place]) -> Runs:
        alone = self.search.refined(first, settled)
        unsettled = [place for place in self._places if place not in settled]
        return self._note([*alone, *self.search.in_every_order(alone, unsettled)])

    def _note(self, outcomes: list[Outcome]) -> Runs:
        runs = Runs.of(outcomes)
        self.finished += runs
        return runs


def _sure_way(event: object) -> Iterable[Place]:
    """It ends at the site."""
    is_sure = isinstance(event, Connection) and event.doubt is None
    return (*(step.place for step in event.trace), event.site) if isinstance(event, Connection) and is_sure else ()
