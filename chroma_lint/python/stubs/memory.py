"""Keeps what the runs for stubs showed, for as long as all that they saw of the project stays the same.

Most files are seen only in outline, so most edits leave the runs as they were.
"""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Cache
from chroma_lint.project.inputs import Inputs
from chroma_lint.proof import wire
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.first_look import FirstLook

_DAMAGE = (LookupError, TypeError, ValueError, AttributeError)


class Memory:
    """One entry holds all the suites, and each is recalled by itself."""

    def __init__(self, store: Cache, project: FirstLook, flag_word: str) -> None:
        self._store, self._codebase, self._facts = store, project.codebase, StubFacts(project)
        self._inputs = Inputs(project.codebase.project)
        self._key = f"stubs {self._inputs.surroundings(more=(flag_word, project.overview()))}"
        self._outline = cache(self._work_out_outline)
        self._suites: dict[str, Any] = {}
        self._has_news = False
        entry = store.get(self._key)
        with suppress(*_DAMAGE):
            if self._inputs.still_hold(entry["answers"]):
                self._suites = dict(entry["suites"])

    def recall(self, suite: int) -> list[StubEvent] | None:
        """A suite goes by its position among all."""
        with suppress(*_DAMAGE):
            entry = self._suites[str(suite)]
            if all(self._inputs.digest([path]) == digest for path, digest in entry["whole"].items()) and all(
                self._inputs.digest([path]) == digest or self._outline(path, with_names=entry["with_names"]) == outline
                for path, (digest, outline) in entry["outlines"].items()
            ):
                events: list[StubEvent] = wire.decode(entry["events"])
                for path in entry["unreadable"]:
                    self._codebase.unit(path)  # It notes why, as it did for the runs.
                return events
        return None

    def keep(self, suite: int, events: Sequence[StubEvent], facts: StubFacts) -> None:
        """`facts` are those that its runs used."""
        encoded, with_names = wire.encode(list(events)), facts.has_sought_importers
        read = self._codebase.project.digests.keys()
        whole = read & (facts.seen_whole() | wire.paths_in(encoded))
        self._has_news = True
        self._suites[str(suite)] = {
            "events": encoded,
            "whole": {path: self._inputs.digest([path]) for path in sorted(whole)},
            "outlines": {
                path: (self._inputs.digest([path]), self._outline(path, with_names=with_names))
                for path in sorted(read & (facts.seen - whole))
            },
            "with_names": with_names,
            "unreadable": sorted(facts.interpreted.intersection(self._codebase.unreadable)),
        }

    def save(self) -> None:
        if self._has_news:
            self._store.put(self._key, {"answers": self._inputs.answers(()), "suites": self._suites})

    def _work_out_outline(self, path: str, *, with_names: bool) -> str:
        """All that the runs see of a file that they don't follow. It has no line numbers."""
        reduced = self._facts.graph.imports_only(path)
        if reduced is None:
            return ""
        # pytest finds no test in a file that isn't followed.
        is_test = path in self._facts.test_modules
        stretches = [
            ([name for name in sorted(names) if not (is_test and name.lower().startswith("test"))], tuple(imports))
            for names, imports in reduced
        ]
        tests = self._facts.outline_of_tests(path, with_names=with_names) if is_test else None
        outline = (_without_lines(tuple(stretches)), tests, self._facts.is_support(path))
        return hashlib.sha256(repr(outline).encode(errors="surrogatepass")).hexdigest()[:32]


def _without_lines(value: object) -> object:
    if isinstance(value, ir.Node):
        fields = (getattr(value, field.name) for field in dataclasses.fields(value) if field.name != "line")
        return type(value).__name__, *map(_without_lines, fields)
    return tuple(map(_without_lines, value)) if isinstance(value, tuple) else value
