"""Clients that are only in text: a string, or a template that a string names. They count where a test may run text."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from chroma_lint.chroma.textual import REST_PATHS, SENDERS
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.scan import Scan
from chroma_lint.javascript.index.left_out import left_out_imports
from chroma_lint.javascript.index.starters import may_start_processes
from chroma_lint.javascript.runners.looks import IN_TESTS, NAMED_AS_TEST, NAMED_LIKE_TEST
from chroma_lint.javascript.runners.suites import Suites
from chroma_lint.javascript.syntax.front_end import scan as scan_of
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES, may_be_template
from chroma_lint.proof.other_language import strings_in
from chroma_lint.results import Place

_BUILDS_CLIENT = re.compile(r"\bnew\s+(?:[\w$]+\.)*Chroma\w*\s*\(")
_BUILDS_PYTHON_CLIENT = re.compile(r"\bimport chromadb\b.*\bchromadb\.\w*Client\(", re.S)
_CLIENTS = (_BUILDS_CLIENT, _BUILDS_PYTHON_CLIENT)
_PLAIN_TEXT = re.compile(r"(^|/)[^./]*\.txt$")
_DOCUMENTS = (".md", ".mdx", ".json", ".yml", ".yaml")


class TextCensus:
    def __init__(self, codebase: Codebase, packages: Collection[str]) -> None:
        self._codebase, self._suites = codebase, codebase.shared(Suites)
        names = "|".join(map(re.escape, sorted(packages)))
        self._loads_package = re.compile(rf"""\b(?:from|require|import)[\s(]*["'`](?:npm:)?(?:{names})["'`@]""")

    def places(self, may_spell_client: Callable[[str], bool]) -> Iterator[Place]:
        codebase = self._codebase
        yield from (
            place for place, entry in left_out_imports(codebase, self._suites.loads) if self._is_ignored_client(entry)
        )
        for path in codebase.sources("javascript"):
            names = {name for name in self._names_of_templates if codebase.spells(path, name)}
            if _is_of_tests(path):
                documents = (
                    posixpath.basename(text) for text in codebase.scan(path).texts if text.endswith(_DOCUMENTS)
                )
                names.update(filter(self._is_document_with_client, documents))
            if not names and not may_spell_client(path):
                continue
            strings = list(strings_in(codebase, path))
            found = [place for place, text in strings if any(each.search(text) for each in _CLIENTS)]
            found = found or [place for place, text in strings if self._loads_package.search(text)]
            if codebase.spells_any(path, SENDERS):
                found += [place for place, text in strings if any(part in text for part in REST_PATHS)]
            found += [place for place, text in strings if not names.isdisjoint(text.split("/"))]
            if found and self._may_be_run(path):
                yield from found

    def _is_ignored_client(self, entry: str) -> bool:
        project = self._codebase.project
        scripts = () if project.left_out[entry] else project.sources_left_out(entry, JAVASCRIPT_SUFFIXES)
        return any(name.startswith("Chroma") for path, content in scripts for name in scan_of(content, path).calls)

    def _holds_client(self, path: str) -> bool:
        text = self._codebase.content(path).decode(errors="replace")
        return bool(_BUILDS_CLIENT.search(text) or self._loads_package.search(text))

    @cached_property
    def _names_of_templates(self) -> set[str]:
        """Their own, and those of their directories. A `.txt` file most often lies among documents."""
        templates = filter(self._holds_client, filter(may_be_template, self._codebase.project.files))
        return {name for path in templates for name in path.split("/")[-1 if _PLAIN_TEXT.search(path) else -2 :]}

    def _is_document_with_client(self, name: str) -> bool:
        return any(map(self._holds_client, self._by_name.get(name, ())))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(self._codebase.files):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    def _may_be_run(self, holder: str) -> bool:
        graph = self._suites.graph
        tests = filter(_is_of_tests, graph.above([holder]))
        return any(map(self._runs_text, sorted(graph.below(tests))))

    def _runs_text(self, path: str) -> bool:
        scan = self._codebase.scan(path)
        if scan.loads_by_computed_name or may_start_processes(scan) or _may_evaluate(scan):
            return True
        found = (each for name in scan.imports for each in self._suites.loads.resolutions(name, path))
        return any(each.kind in ("missing", "ignored") for each in found)


def _may_evaluate(scan: Scan) -> bool:
    has_url = any(re.match(r"data:\w+/javascript", text) for text in scan.texts.holding("data:"))
    return has_url or "eval" in scan.names or "Function" in scan.calls or scan.texts.has_any(("vm", "node:vm"))


def _is_of_tests(path: str) -> bool:
    return any(looks.search(path) for looks in (NAMED_AS_TEST, NAMED_LIKE_TEST, IN_TESTS))
