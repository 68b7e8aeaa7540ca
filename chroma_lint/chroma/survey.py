"""Running one ecosystem's code in each world that the verdicts need."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from chroma_lint.chroma.by_itself import ByItself, SafeForAnyCaller
from chroma_lint.chroma.concerns import concerns_in
from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.losing_the_flag import endings_of
from chroma_lint.chroma.production import NOTHING, Production, production_of
from chroma_lint.chroma.safety import needs_of
from chroma_lint.chroma.setting_the_flag import FlagInSetUp
from chroma_lint.chroma.unfollowed_production import UnfollowedProduction
from chroma_lint.project.tree import SOURCE_SUFFIXES
from chroma_lint.proof.alone import each_alone, in_any_environment
from chroma_lint.proof.glances import plain_leaks
from chroma_lint.proof.jobs import Jobs
from chroma_lint.proof.other_language import beside_starters, gaps_behind_programs
from chroma_lint.proof.other_processes import after_other_processes
from chroma_lint.proof.outcomes import Outcome, Runs
from chroma_lint.proof.production_files import ProductionFiles
from chroma_lint.proof.records import Gap, Job, SkipPassed
from chroma_lint.proof.roots import Roots, called_only_by_tests, run_programs
from chroma_lint.proof.search import Concern, Search
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.proof.together import in_every_order
from chroma_lint.results import Place
from chroma_lint.system.process import TRUE_WORDS, Circumstances


class Survey:
    """Each world is run when it is first asked for."""

    def __init__(self, jobs: Jobs, is_asked_for: Callable[[str], bool], *, all_code: bool) -> None:
        """The test files that are asked for are followed even to a site that is known to leak."""
        self._jobs, bench = jobs, jobs.bench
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
        self.flag_word = TRUE_WORDS[0]
        self.all_languages: Sequence[Survey] = (self,)
        """Tests in one language may share a store with production in the other."""
        self.search = Search(jobs, self._concerns, self._is_safe_for_any_caller)
        self._by_itself = ByItself(bench, self.search.run, self.production_for)
        self.bare = cache(self._run_bare)
        self.finished = Runs()
        """Every run so far."""
        self._places = [site.place for site in self.sites]

    @cached_property
    def gaps_from_other_languages(self) -> list[Gap]:
        """The ways to this language's sites through the child processes of another's tests."""
        starting, gaps = self.ecosystem.starting, list[Gap]()
        for other in self.all_languages if self._places else ():
            if other is not self:
                loaded = beside_starters(other.ecosystem.test_jobs("flagged"), other.loads, other.ecosystem.starting)
                gaps += gaps_behind_programs(
                    self.codebase,
                    other.ecosystem.starting,
                    loaded,
                    starting,
                    self.loads,
                    self._places,
                    other._test_loading,
                )
        return gaps

    def _test_loading(self, path: str) -> str | None:
        tests = {each for job in self.ecosystem.test_jobs("flagged") for each in job.files}
        return next(filter(tests.__contains__, self.loads.distances([path])), None)

    def _concerns(self, outcome: Outcome) -> Iterator[Concern]:
        events, is_production = outcome.record.events, outcome.job.circumstances.world == "production"
        production = NOTHING if is_production else self.production_for(events)
        seen = production if outcome.job.kind == "tests" else production.as_seen_by_itself()
        return concerns_in(events, self.codebase.settings, seen)

    def safe_for_any_caller(self, place: Place) -> SafeForAnyCaller | None:
        return self._by_itself.proof(place, self.flag_word)

    def where_it_may_lose_flag(self, site: Place) -> Place | None:
        """For a site that would otherwise be safe for any caller."""
        return None if self.safe_for_any_caller(site) else self._by_itself.spoilt_at.get(site)

    def _is_safe_for_any_caller(self, place: Place, circumstances: Circumstances) -> bool:
        proof = self._by_itself.proof(place, circumstances.flag or self.flag_word)
        return proof is not None and (circumstances.world == "flagged" or not proof.needs_flag)

    @cached_property
    def flagged(self) -> Runs:
        """With the variables that nothing sets unset."""
        runs = self._in_full(self._first, ())
        everyone = [(survey.search, survey._first) for survey in self.all_languages]
        runs += self._note(after_other_processes(self.search, runs.suites, everyone))
        jobs = self._test_jobs(Circumstances("flagged", self.flag_word)) if self.ecosystem.can_glance else []
        return runs + self._note(plain_leaks(self.search, jobs, list(runs), self._places))

    @cached_property
    def _first(self) -> list[Outcome]:
        first = self._alone(Circumstances("flagged", self.flag_word))
        if (word := Runs.of(first).accepted_word) == self.flag_word:
            return first
        self.flag_word = word
        return self._alone(Circumstances("flagged", word))

    @cached_property
    def stub_events(self) -> Sequence[StubEvent]:
        return self._jobs.stub_events(self.flagged.accepted_word)

    def in_any_environment(self, settled: Collection[Place]) -> Runs:
        """The tests that read a variable which nothing sets, again, for the other sites."""
        return self._note(in_any_environment(self.search, list(self.flagged), settled))

    @property
    def _flagged_alone(self) -> list[Outcome]:
        return [each for each in self.flagged if each.is_alone]

    @property
    def files_not_searched_for_deletions(self) -> int:
        return len({each.job.files for each in self._flagged_alone if each.report.passed_over_deletions})

    @property
    def dropped_with_deletions(self) -> list[str]:
        """The test files that may delete something, and that there were no steps left for."""
        reports = ((each.job.files[0], each.report) for each in self._flagged_alone)
        return sorted({path for path, report in reports if report.was_dropped and report.passed_over_deletions})

    @property
    def has_bare_world(self) -> bool:
        """Whether a plain run can differ from a flagged one."""
        reads_flag = self.flagged.read_flag and self._spells_flag
        return reads_flag or self.ecosystem.depends_on_launch or bool(self._safe_by_flag)

    @cached_property
    def _safe_by_flag(self) -> set[Place]:
        """The sites that some test wasn't followed to, and that are safe for any caller only with the flag."""
        concerns = [each for outcome in self.flagged.suites for each in self.search.concerns(outcome)]
        unfollowed = {each.place for each in concerns if each.is_gap} | self.search.left_to_themselves
        unfollowed |= {site for gap in self.gaps_from_other_languages for site in gap.sites}
        unfollowed -= {each.place for each in concerns if not each.is_gap}
        return {
            place for place in sorted(unfollowed) if (proof := self.safe_for_any_caller(place)) and proof.needs_flag
        }

    @cached_property
    def _flag_in_set_up(self) -> FlagInSetUp:
        return FlagInSetUp(self.search, self._test_jobs(Circumstances("bare", None)))

    @cached_property
    def safe_in_plain_runs(self) -> set[Place]:
        """In a large suite that always sets the flag, no test has to be followed to these again."""
        sites, alone = self._safe_by_flag, self._flagged_alone
        if not sites or self.all_code or not any(self.search.allowances.is_large(each.job) for each in alone):
            return set()
        for job in self._test_jobs(Circumstances("bare", None)):
            may_matter = not sites.isdisjoint(self._in_reach.get(job.files, sites))
            if not self._flag_in_set_up.for_job(job) and (
                may_matter or self._spell_flag(self.search.bench.in_sight(job))
            ):
                return set()
        return sites

    @cached_property
    def _in_reach(self) -> dict[tuple[str, ...], set[Place]]:
        """The sites that each file's tests may get to."""
        found: dict[tuple[str, ...], set[Place]] = {}
        for each in self._flagged_alone:
            found.setdefault(each.job.files, set()).update(each.report.sites, each.record.sites, each.open_sites)
        return found

    @cached_property
    def plain_gaps_from_other_languages(self) -> list[Gap]:
        """Those that a plain run of the other tests may get to without the flag."""
        gaps = [gap for gap in self.gaps_from_other_languages if not self._safe_by_flag.isdisjoint(gap.sites)]
        others = (other._flag_in_set_up for other in self.all_languages if other is not self)
        return gaps if gaps and not all(each.for_all() for each in others) else []

    def _may_differ_without_flag(self, job: Job, flagged: list[Outcome]) -> bool:
        """What wasn't followed may have read the flag too."""
        if not flagged or Runs(flagged).read_flag:
            return True
        left_out = (site for each in flagged for site in each.job.settled if site in each.report.sites)
        unfollowed = {*left_out, *(site for each in flagged for site in each.open_sites)}
        return not unfollowed.isdisjoint(self._safe_by_flag) and not self._flag_in_set_up.for_job(job)

    @cached_property
    def _spells_flag(self) -> bool:
        """Code that goes through all variables reads the flag too. It matters only if something then asks for it."""
        in_sight = self.sources if self.all_code else self.loads.below(self.ecosystem.test_files())
        others = (path for path in self.codebase.project.digests if not path.endswith(SOURCE_SUFFIXES))
        return self._spell_flag((*in_sight, *filter(self.codebase.files.__contains__, others)))

    def _spell_flag(self, paths: Iterable[str]) -> bool:
        endings = endings_of(self.codebase.settings.flags)
        spellings = {spelling for ending in endings for spelling in (ending, ending.upper())}
        return any(self.codebase.spells_any(path, spellings) for path in paths)

    def _run_bare(self, unproven: frozenset[Place]) -> Runs:
        """A run without the flag can add nothing about the sites that are unproven with it."""
        if not self.has_bare_world:
            return Runs(self.flagged.suites)
        circumstances = Circumstances("bare", None)
        flagged: dict[tuple[str, tuple[str, ...]], list[Outcome]] = {}
        passed: dict[tuple[str, ...], set[Place]] = {}
        for outcome in Runs.of(self._flagged_alone).suites:
            flagged.setdefault((outcome.job.suite, outcome.job.files), []).append(outcome)
            skips = (event.place for event in outcome.events if isinstance(event, SkipPassed))
            passed.setdefault(outcome.job.files, set()).update(skips)
        same, jobs = list[Outcome](), list[Job]()
        for job in self._test_jobs(circumstances):
            earlier = flagged.get((job.suite, job.files), [])
            if not self._may_differ_without_flag(job, earlier):
                same += [replace(each, job=replace(each.job, circumstances=circumstances)) for each in earlier]
            else:
                safe = self.safe_in_plain_runs
                is_idle = bool(safe) and job.files in self._in_reach and self._in_reach[job.files] <= safe
                job = replace(job, settled=tuple(sorted(safe)), deletions="none") if is_idle else job
                jobs.append(replace(job, passed=tuple(sorted(passed.get(job.files, ())))))
        settled = self.search.leaking(self.flagged) | unproven | self.safe_in_plain_runs
        outcomes = [*same, *each_alone(self.search, jobs, settled, self._is_asked_for)]
        positions = {key: position for position, key in enumerate(flagged)}
        outcomes.sort(key=lambda each: positions.get((each.job.suite, each.job.files), len(positions)))
        return self._in_full(outcomes, settled)

    @cached_property
    def production(self) -> Runs:
        return self.production_with(None)

    def production_for(self, events: Iterable[object]) -> Production:
        """What production opens, if that matters to any of the events."""
        found = NOTHING
        needs = {need for event in events for need in needs_of(event, self.codebase.settings)}
        for survey in self.all_languages:
            if "namespaces" in needs or (needs and survey.ecosystem.opens_directories):
                found |= survey._opened_by_production
        return found

    @cached_property
    def _opened_by_production(self) -> Production:
        connections = self.production.events(Connection)
        entries = {connection.entry for connection in connections}
        for_tests = set(called_only_by_tests(self.codebase, self.loads, self.ecosystem.is_test_code, entries))
        left_open = {site for each in self.production for site in each.open_sites}
        is_whole = left_open.issubset(each.site for each in connections if each.entry not in for_tests)
        found = replace(production_of(connections, self.codebase.settings, for_tests), is_whole=is_whole)
        if not self.is_production_in_part:
            return found
        entry_points = filter(self.production_files.is_entry_point, self._above_sites)
        return replace(found, unfollowed=(UnfollowedProduction(self.codebase, sorted(self.loads.below(entry_points))),))

    @property
    def is_production_in_part(self) -> bool:
        """Another caller of a site that production is known to reach may open another database."""
        ran = (each for each in self.finished if each.job.circumstances == Circumstances("production", None))
        return any(each.job.settled or each.open_sites for each in ran)

    def production_with(self, flag: str | None) -> Runs:
        paths = filter(self.production_files.is_entry_point, self._above_sites)
        return self._note(self._programs(list(paths), Circumstances("production", flag)))

    def is_hidden_from_production(self, path: str) -> bool:
        """Whether it is test code of this language that none of production's runs can load."""
        if path not in self.loads or not self.ecosystem.is_test_code(path):
            return False
        return not any(map(self.production_files.is_entry_point, self.loads.above([path]) & set(self._above_sites)))

    @cached_property
    def production_names_flag(self) -> bool:
        """Whether any file that production may run on the way to a site spells the flag."""
        naming = (path for path in self.sources if self.codebase.spells_any(path, self.codebase.settings.flags))
        return bool(self.sites) and any(map(self.production_files.is_entry_point, naming))

    @cached_property
    def _above_sites(self) -> list[str]:
        """The nearest first. A site may also lie in a document."""
        paths = {place.path for place in self._places}
        return list(self.loads.distances(sorted(filter(self.loads.__contains__, paths)))) if self.sites else []

    def _test_jobs(self, circumstances: Circumstances) -> list[Job]:
        ecosystem = self.ecosystem
        is_needed = any(survey.sites for survey in self.all_languages) or any(
            map(ecosystem.may_hold_site, self.sources)
        )
        jobs = ecosystem.test_jobs(circumstances.world) if is_needed else []
        return [replace(job, circumstances=circumstances) for job in jobs]

    def _alone(self, circumstances: Circumstances) -> list[Outcome]:
        tests = frozenset(self.ecosystem.test_files()) if self.all_code else frozenset()
        others = [path for path in self._above_sites if path not in tests] if self.all_code else []
        return [
            *each_alone(self.search, self._test_jobs(circumstances), (), self._is_asked_for),
            *self._programs(others, circumstances),
        ]

    def _programs(self, paths: Sequence[str], circumstances: Circumstances) -> list[Outcome]:
        return run_programs(self.search, Roots(self.codebase, self.loads, paths), paths, circumstances, _sure_way)

    def _in_full(self, first: list[Outcome], settled: Collection[Place]) -> Runs:
        alone = self.search.refined(first, settled)
        unsettled = [place for place in self._places if place not in settled]
        return self._note([*alone, *in_every_order(self.search, alone, unsettled)])

    def _note(self, outcomes: list[Outcome]) -> Runs:
        runs = Runs.of(outcomes)
        self.finished += runs
        return runs


def _sure_way(event: object) -> Iterable[Place]:
    """It ends at the site."""
    is_sure = isinstance(event, Connection) and event.doubt is None
    return (*(step.place for step in event.trace), event.site) if isinstance(event, Connection) and is_sure else ()
