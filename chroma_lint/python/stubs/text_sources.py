"""Where a text that `exec` runs may come from, when a run can't work it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from posixpath import basename

from chroma_lint.python.index.texts import Texts
from chroma_lint.python.stubs.first_look import FirstLook
from chroma_lint.python.stubs.graph import PartGraph
from chroma_lint.python.stubs.parts import Effect, Part
from chroma_lint.python.stubs.words import is_about_imports

_READS_SOURCE = frozenset({"getsource", "FunctionDef", "Module", "unparse", "get_source_segment"})
_READS_FILES = frozenset({"open", "read_text", "read_bytes", "getsource", "getsourcelines"})


class TextSources:
    """Each question is about a part that may run a text, by itself or through its helpers."""

    def __init__(self, project: FirstLook, graph: PartGraph, with_helpers: Callable[[Part], Sequence[Part]]) -> None:
        self._project, self._graph, self._with_helpers = project, graph, with_helpers
        self.names_stubbed_in_files = cache(self._find_names_stubbed_in_files)

    def may_write(self, part: Part) -> bool:
        return self.spells_a_stub(part) or self.sets_up_from_outside(part) or bool(self.names_stubbed_in_files(part))

    def spells_a_stub(self, part: Part) -> bool:
        """In a string, or in a document or a template that it names."""
        used, texts = self._with_helpers(part), self._project.codebase.shared(Texts)
        named = (file for each in used for place, file in texts.files_named_in(each.path) if _holds(each, place.line))
        return any(each.holds_text_about_imports for each in used) or any(
            map(is_about_imports, map(texts.code_in, named))
        )

    def sets_up_from_outside(self, part: Part) -> bool:
        """It runs for all tests, and calls `exec` with what doesn't seem to be taken from the project's source."""
        if not (self._project.is_test_code(part.path) and (part.kind == "statement" or part.is_automatic)):
            return False
        uses = self._uses(part)
        return "exec" in uses and uses.isdisjoint(_READS_SOURCE) and not self._files_named(part)

    def _find_names_stubbed_in_files(self, part: Part) -> set[str]:
        """The packages that the source files which it may read have in mind where they write a stub."""
        if _READS_FILES.isdisjoint(self._uses(part)):
            return set()
        named, project = self._files_named(part), self._project
        files = [
            path
            for path in project.stubbing_files
            if (basename(path) in named if named else path not in project.test_modules and path != part.path)
        ]
        self._graph.entered.update(files)
        writers = [each for path in files for each in self._graph.parts(path) if each.effects & Effect.WRITES]
        constants = (each for writer in writers for each in self._graph.named(writer) if each.kind == "statement")
        return {word.partition(".")[0] for each in (*writers, *constants) for word in each.words}

    def _uses(self, part: Part) -> set[str]:
        return {use.rpartition(".")[2] for each in self._with_helpers(part) for use in each.uses}

    def _files_named(self, part: Part) -> set[str]:
        return self._project.file_names & {basename(word) for each in self._with_helpers(part) for word in each.words}


def _holds(part: Part, line: int) -> bool:
    return part.first_line <= line <= part.last_line
