"""Proving a site from its own function: safe for any arguments, and for any state that a test may put it in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.losing_the_flag import where_flag_may_be_lost
from chroma_lint.chroma.production import NOTHING, Production
from chroma_lint.chroma.ways import judge_way, summarise
from chroma_lint.engine.effects import Datum
from chroma_lint.proof.bench import Bench
from chroma_lint.proof.other_processes import with_any_content
from chroma_lint.proof.outcomes import Outcome, Runs
from chroma_lint.proof.programs import entry_name
from chroma_lint.proof.records import Job
from chroma_lint.proof.roots import Roots
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

_CHANGE_NAMESPACE = frozenset({"set_database", "set_tenant"})
_MAY_SET_VARIABLES = re.compile(r"\.env\b|\.(ini|toml|cfg|ya?ml|json|sh)$|[Mm]akefile$")


class SafeForAnyCaller(NamedTuple):
    reason: str
    needs_flag: bool


class ByItself:
    def __init__(
        self,
        bench: Bench,
        run: Callable[[list[Job]], list[Outcome]],
        production_for: Callable[[Iterable[object]], Production],
    ) -> None:
        self._bench, self._run, self._production_for = bench, run, production_for
        self._calls = {site.place for site in bench.sites if site.is_call}
        self.proof = cache(self._prove)
        self.spoilt_at: dict[Place, Place] = {}
        """For a site that would be safe if the flag stayed on: the code that may take it away."""

    def _prove(self, place: Place, flag_word: str) -> SafeForAnyCaller | None:
        if place not in self._calls:
            return None
        if place in self._in_new_directories:
            return SafeForAnyCaller("it keeps its data in a new temporary directory", needs_flag=False)
        runs = self._runs_of_function(place, flag_word)
        return self._proof_in(runs, place) or self._proof_by_lone_call(place, flag_word, runs)

    def _proof_by_lone_call(self, place: Place, flag_word: str, of_function: Runs) -> SafeForAnyCaller | None:
        """It doesn't see the code around the call, which may turn the client, or one in memory, to another place."""
        codebase = self._bench.codebase
        ways = (judge_way(each, codebase.settings, NOTHING) for each in of_function.events(Connection))
        if any(way.verdict == "violation" and way.connection.site == place for way in ways):
            return None
        unit = codebase.unit(place.path)
        if unit is None or any(each.facts.calls & _CHANGE_NAMESPACE for each in unit.outline):
            return None
        circumstances = Circumstances("flagged", flag_word, any_environment=True)
        runs = self._runs_of(Job("by itself", (place.path,), circumstances=circumstances, lone_call=place))
        stores = (target.store.kind for each in runs.events(Connection) for target in each.targets)
        return None if "memory" in stores else self._proof_in(runs, place)

    def _proof_in(self, runs: Runs, place: Place) -> SafeForAnyCaller | None:
        connections = [each for each in runs.events(Connection) if each.site == place]
        if not connections or any(place in gap.sites for gap in runs.gaps):
            return None
        # What production opens can only spoil the proof, and is costly to find out.
        if self._reasons(connections, NOTHING) is None:
            return None
        is_in_memory = all(target.store.kind == "memory" for each in connections for target in each.targets)
        read = [datum for outcome in runs for datum in outcome.report.data_read]
        if not is_in_memory and self._may_be_changed(place.path, read):
            return None
        if runs.read_flag and self._loss_of_flag is not None:
            self.spoilt_at[place] = self._loss_of_flag
            return None
        reasons = self._reasons(connections, self._production_for(connections))
        return None if reasons is None else SafeForAnyCaller(reasons, runs.read_flag)

    def _reasons(self, connections: list[Connection], production: Production) -> str | None:
        ways = [judge_way(each, self._bench.codebase.settings, production) for each in connections]
        return summarise(way.reason for way in ways) if all(way.verdict == "proven" for way in ways) else None

    @cached_property
    def _loss_of_flag(self) -> Place | None:
        return where_flag_may_be_lost(self._bench)

    @cached_property
    def _in_new_directories(self) -> set[Place]:
        """The sites in test code that no other test can turn to a real store, unless it has Chroma use a server."""
        bench, codebase = self._bench, self._bench.codebase
        places = [site.place for site in bench.sites if site.is_call and site.constructor.endswith("PersistentClient")]
        found = bench.ecosystem.given_new_directories(places, bench.leaves) if places else set()
        sources = codebase.sources(bench.ecosystem.language)
        paths = (*sources, *filter(_MAY_SET_VARIABLES.search, codebase.project.files))
        is_redirected = found and any(
            codebase.spells_any(path, ("chroma_api_impl", "CHROMA_API_IMPL")) for path in paths
        )
        return set() if is_redirected or codebase.settings.require_namespace else found

    def _runs_of_function(self, place: Place, flag_word: str) -> Runs:
        functions = Roots(self._bench.codebase, self._bench.loads, ()).functions(place.path)
        around = [each for each in functions if each.first_line <= place.line <= each.last_line][-1:]
        circumstances = Circumstances("flagged", flag_word, any_environment=True)
        only = tuple(entry_name(place.path, each) for each in around)
        others = tuple(sorted(each for each in self._calls if each != place and each.path not in self._bench.leaves))
        return self._runs_of(Job("by itself", (place.path,), circumstances=circumstances, only=only, settled=others))

    def _runs_of(self, job: Job) -> Runs:
        """A caller may have rewritten the files that it reads."""
        outcomes = self._run([job])
        read = {path for each in outcomes for path in each.record.files_read}
        return Runs.of([*outcomes, *self._run([with_any_content(job, read)] if read else [])])

    def _may_be_changed(self, path: str, read: list[Datum]) -> bool:
        """Whether a test names some of the data or may patch some of the code, or other code assigns to either."""
        bench, ecosystem = self._bench, self._bench.ecosystem
        private = set() if ecosystem.linker.globals_are_variables else {each for each in read if each.is_variable}
        data, code = ({each.name for each in set(read) - private if each.kind == kind} for kind in ("data", "code"))
        code.discard("chromadb")  # What takes its place is a mock, or else a site of its own.
        for variable in private:  # Only its own file can assign it, or a library such as rewire.
            unit = bench.codebase.unit(variable.home)
            if unit is None or any(variable.name in each.facts.rebinds for each in unit.outline):
                return True
        for other in bench.loads.below([path, *ecosystem.test_files()]) if read else ():
            unit, is_test = bench.codebase.unit(other), ecosystem.is_test_code(other) and other != path
            for definition in unit.outline if unit else ():
                facts = definition.facts
                spelt = facts.attributes | facts.variables
                in_strings = (definition.mentions - spelt) | {text.rpartition(".")[2] for text in facts.strings}
                patched = in_strings if is_test and definition.kind != "import" else frozenset()
                if not data.isdisjoint(definition.mentions if is_test else facts.stores | facts.rebinds):
                    return True
                if not code.isdisjoint(patched | facts.alters) or (private and "__set__" in facts.calls):
                    return True
        return False
