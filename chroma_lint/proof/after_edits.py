"""Keeping a job's report when files in its sight were edited, but in nothing that it asked about.

The journal notes each question that a job puts to the code. The report still holds if the modules do the same as they
load, the functions that it ran have the same text, and the reach graph gives the same answers. Its lines then move
with the code. Anything that can't be matched has the job run again.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any

from chroma_lint.engine.codebase import Cache
from chroma_lint.engine.footprint import Kind
from chroma_lint.engine.journal import FILE, LACKS, LISTS, POSITION, STATEMENTS, TEXT, Question
from chroma_lint.project.inputs import Inputs
from chroma_lint.proof import wire
from chroma_lint.proof.bench import Bench
from chroma_lint.proof.edits import Changed, Edit, Part, may_shadow, new_functions, part_at, parts_of, statements_of
from chroma_lint.proof.fingerprints import Fingerprints, number_of
from chroma_lint.proof.records import Job, Report
from chroma_lint.results import Place

Grounds = dict[str, Any]
"""What a report rests on, as JSON."""


class AfterEdits:
    def __init__(self, bench: Bench, store: Cache) -> None:
        self._bench, self._codebase, self._store = bench, bench.codebase, store
        self._inputs = Inputs(bench.codebase.project)
        self._parts = cache(lambda path: parts_of(bench.codebase, path))
        self._statements = cache(lambda path: statements_of(bench.codebase, path))
        self._keep, self._edit, self._scanned = cache(self._keep_shape), cache(self._find_edit), cache(self._scan)
        self._added = cache(self._find_added)

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self._bench.reach, self._anchor)

    def _anchor(self, site: Place) -> object:
        parts = self._parts(site.path)
        if (part := part_at(parts, site.line)) is None:
            return site
        beside = [each for each in self._sites[site.path] if part_at(parts, each.line) == part]
        return site.path, part.name, len(beside), beside.index(site), site.column

    @cached_property
    def _sites(self) -> dict[str, list[Place]]:
        places = sorted(site.place for site in self._bench.sites)
        return {path: list(group) for path, group in groupby(places, key=attrgetter("path"))}

    def grounds(self, job: Job, table: Any, questions: Collection[Question]) -> Grounds:
        """`table` is the encoded report. The graph has to be looking at what is in the job's sight."""
        asked: dict[str, list[Any]] = {}
        for question in questions:
            kind, path, where = question
            if not path or path in self._codebase.files:
                asked.setdefault(path, []).append((kind, where, self._fingerprints.of(question)))
        encoded_job = wire.encode(job)
        loaded = {path for kind, path, _ in questions if kind == STATEMENTS}
        with_lines = {*wire.paths_in(table), *wire.paths_in(encoded_job), *loaded}
        with_lines.update(path for path, rows in asked.items() if any(type(row[1]) is int and row[1] for row in rows))
        paths = list(filter(self._is_source, {*with_lines, *asked, *self._bench.in_sight(job)}))
        for path in with_lines.intersection(paths):
            self._keep(path, path in loaded)
        files = {path: (self._inputs.digest_of(path), self._scanned(path)) for path in paths}
        sites = [site for path in paths for site in self._sites.get(path, ())]
        return {"job": encoded_job, "sites": sites, "files": files, "asked": asked, "loaded": sorted(loaded)}

    def carried_over(self, job: Job, grounds: Grounds, table: Any) -> Report:
        """The report, with its lines as they are now. Raises `Changed`."""
        edited = {path: old for path, (old, _) in grounds["files"].items() if self._inputs.digest_of(path) != old}
        for path in edited:
            if path not in self._codebase.files or grounds["files"][path][1] != self._scanned(path):
                raise Changed

        @cache
        def move(path: str, line: int) -> int:
            if path not in edited:
                return line
            edit, old = self._edit(path, edited[path]), [Place(*row) for row in grounds["sites"] if row[0] == path]
            return edit.sites_moved(old, self._sites.get(path, ())).get(line) or edit.moved(line)

        added = {path: self._added(path, edited[path]) for path in edited if path in grounds["loaded"]}
        if wire.decode(grounds["job"], move) != job or wire.spells_lines_of(table, edited):
            raise Changed
        report: Report = wire.decode(table, move)
        if any(each.path in edited for each in report.unread):
            raise Changed
        answers = [
            (self._asked_anew((kind, path, where), edited, added.get(path)), answer)
            for path, rows in grounds["asked"].items()
            for kind, where, answer in rows
        ]
        self._check_answers(job, answers, set[str]().union(*added.values()))
        return report

    def _asked_anew(self, question: Question, edited: Mapping[str, str], added: Collection[str] | None) -> Question:
        """`added` has the file's new functions, if it was loaded."""
        kind, path, where = question
        if path not in edited:
            return question
        if kind == FILE or (kind == LISTS and added) or (kind == LACKS and (added is None or where in added)):
            raise Changed
        if isinstance(where, str) or not where:
            return question
        edit = self._edit(path, edited[path])
        if (kind == TEXT and not edit.has_same_text(where)) or (kind == POSITION and edit.moved(where) != where):
            raise Changed
        return kind, path, edit.in_the_same_definition(where)

    def _check_answers(self, job: Job, answers: Iterable[tuple[Question, str]], added: Collection[str]) -> None:
        graph = self._bench.reach
        graph.look_at(self._bench.in_sight(job))
        if any(self._fingerprints.of(question) != answer for question, answer in answers):
            raise Changed
        # An inspection would have found the function in its module.
        if any(name in graph.marks.positions[Kind.ATTRIBUTE] for name in added):
            raise Changed

    def _is_source(self, path: str) -> bool:
        return path in self._codebase.files and self._codebase.project.is_source(path)

    def _scan(self, path: str) -> int:
        scan = self._codebase.scan(path)
        return number_of((scan.imports, scan.imports_in_texts, scan.strings, scan.loads_by_computed_name))

    def _keep_shape(self, path: str, was_loaded: bool) -> None:
        """For the day that the file has changed."""
        digest = self._inputs.digest_of(path)
        if self._store.get(key := f"parts {path} {digest}") is None:
            self._store.put(key, self._parts(path))
        if was_loaded and self._store.get(key := f"statements {path} {digest}") is None:
            self._store.put(key, self._statements(path))

    def _find_edit(self, path: str, digest: str) -> Edit:
        if (rows := self._store.get(f"parts {path} {digest}")) is None:
            raise Changed
        return Edit([Part(*row) for row in rows], self._parts(path))

    def _find_added(self, path: str, digest: str) -> set[str]:
        added = new_functions(self._store.get(f"statements {path} {digest}"), self._statements(path))
        unit = self._codebase.unit(path)
        if unit is None or any(may_shadow(unit.outline, name) for name in added):
            raise Changed
        return added
