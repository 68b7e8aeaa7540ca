"""Python code that is only text to the index: strings, and the documents, templates and scripts that they name."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from fnmatch import filter as matching
from functools import cache, cached_property, partial
from typing import NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.tree import DOCUMENTS, may_hold_code
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.starters import may_start_programs
from chroma_lint.python.index.syntax_trees import syntax_tree
from chroma_lint.python.stubs.words import may_run_text
from chroma_lint.python.syntax.notebooks import code_cells
from chroma_lint.results import Place

RUNNERS_OF_FILES = {
    **dict.fromkeys(("nbclient", "nbconvert", "papermill", "testbook"), ("*.ipynb",)),
    **dict.fromkeys(("sybil", "mktestdocs", "pytest_examples"), ("*.md", "*.rst")),
}
"""Libraries that run the code in files, with the kinds of file."""
_RUN_PAGES = ("jupyter", *RUNNERS_OF_FILES)
_RUN_FILES = ("runpy", "pytester", "testdir", "SourceFileLoader", "load_source", "from_pyfile")
_RUN_STRINGS = ("sys.path", "syspath_prepend", "importlib", "timeit", "rofile.run", "pdb.run", "Interactive")


class _Power(IntEnum):
    """What a file may have run. Each includes those before it."""

    NOTHING = 0
    STRINGS = 1
    SCRIPTS = 2
    NAMED_DOCUMENTS = 3
    ANY_DOCUMENTS = 4
    """Also those that it finds by a pattern, an ending or a directory."""


class SiteInText(NamedTuple):
    """A string that holds a call of a constructor, or names a file that does."""

    place: Place
    word: str
    """What a text spells if it is this one."""
    file: str = ""


class Texts:
    """What it says errs towards too much."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._graph = LoadGraph(codebase.sources("python"), codebase.shared(PythonLoads))
        self.files_named_in = cache(self._find_files_named_in)
        self.code_in_strings_of = cache(self._join_code_in_strings)
        self._power = cache(self._find_power)
        self.code_in = cache(self._read_code)

    def strings(self, path: str) -> Iterator[tuple[Place, str]]:
        """Without docstrings. What is put into an f-string stands as `_`."""
        pending: list[ast.AST] = [syntax_tree(self._codebase, path)]
        for node in pending:  # which grows
            if isinstance(node, (ast.Constant, ast.JoinedStr)):
                yield Place(path, node.lineno, node.col_offset + 1), _text_of(node)
            children = ast.iter_child_nodes(node)
            is_own_text = isinstance(node, (ast.Expr, ast.JoinedStr))
            pending += (each for each in children if not (is_own_text and isinstance(each, ast.Constant)))

    def _find_power(self, path: str) -> _Power:
        scan, spells = self._codebase.scan(path), partial(self._codebase.spells_any, path)
        if spells(_RUN_PAGES) or may_run_text(scan):
            return _Power.ANY_DOCUMENTS
        names_python = scan.spells("sys.executable") or any(
            re.match(r"(\S*/)?python", each) for each in scan.texts.holding("python")
        )
        if spells(_RUN_FILES) or (names_python and may_start_programs(scan)):
            return _Power.NAMED_DOCUMENTS
        if may_start_programs(scan):
            return _Power.SCRIPTS
        return _Power.STRINGS if spells(_RUN_STRINGS) else _Power.NOTHING

    def may_run_strings_of(self, holder: str) -> bool:
        """A test may also hand one to a library."""
        return holder in self._tests or any(
            map(self._power, self._graph.below(self._beside(self._graph.above([holder]))))
        )

    def _beside(self, paths: Iterable[str]) -> set[str]:
        """With the conftests that serve them."""
        paths = set(paths)
        serving = (each for each in self._conftests if any(path.startswith(posixpath.dirname(each)) for path in paths))
        return paths.union(serving)

    @cached_property
    def _conftests(self) -> list[str]:
        return [path for path in self._codebase.sources("python") if posixpath.basename(path) == "conftest.py"]

    def _find_files_named_in(self, holder: str) -> list[tuple[Place, str]]:
        """Those whose code it may have run, each with a string that names it."""
        power = self._power_around(holder)
        if power < _Power.SCRIPTS and holder not in self._tests:
            return []
        words = set(_last_steps(" ".join(self._codebase.scan(holder).texts)))
        found = {word: files for word in words if (files := self._files_called(word, power))}
        if power >= _Power.NAMED_DOCUMENTS:
            self._codebase.project.questions.add(("tree", ""))  # A new document may have one of the names.
        return [
            (place, file)
            for place, text in (self.strings(holder) if found else ())
            for word in dict.fromkeys(_last_steps(text))
            for file in found.get(word, ())
            if " " not in text or word not in self._by_directory
        ]

    def _power_around(self, holder: str) -> _Power:
        """With that of the test code which may run along with it. Only its own helpers count in full."""
        if holder not in self._tests:
            return min(self._power(holder), _Power.NAMED_DOCUMENTS)
        near = self._beside([holder, *self._tests.loaded_by(holder)])
        far = self._tests.below(self._beside(self._tests.above([holder])))
        return max(*map(self._power, near), min(max(map(self._power, far)), _Power.NAMED_DOCUMENTS))

    @cached_property
    def _tests(self) -> LoadGraph:
        """It leaves out the ways through the application."""
        is_test_code = self._codebase.project.may_be_test_code
        paths = list(filter(is_test_code, self._codebase.sources("python")))
        return LoadGraph(paths, lambda path: filter(is_test_code, self._graph.loaded_by(path)))

    def _files_called(self, word: str, power: _Power) -> list[str]:
        is_pattern = "." in word.strip("*") and ("*" in word or (word.startswith(".") and may_hold_code(word)))
        name = "Makefile" if word == "make" else word
        names = matching(self._by_name, f"*{word}") if is_pattern else [name]
        files = [path for each in names for path in self._by_name.get(each, ())]
        if power is _Power.ANY_DOCUMENTS:
            return files or self._by_directory.get(word, [])
        if power is _Power.NAMED_DOCUMENTS and not is_pattern:
            return files
        may_be_run = power >= _Power.SCRIPTS or not is_pattern  # A library may run what a test names.
        return [path for path in files if may_be_run and not path.endswith(DOCUMENTS)]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        project, found = self._codebase.project, dict[str, list[str]]()
        for path in (*filter(may_hold_code, project.files), *project.python_scripts_without_ending):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    @cached_property
    def _by_directory(self) -> dict[str, list[str]]:
        """The pages and notebooks below each directory of a name."""
        found: dict[str, list[str]] = {}
        for path in (each for each in self._codebase.project.files if each.endswith((".md", ".rst", ".ipynb"))):
            for directory in path.split("/")[:-1]:
                found.setdefault(directory, []).append(path)
        return found

    def _join_code_in_strings(self, path: str) -> str:
        return "\n".join(text for _, text in self.strings(path) if "import " in text)

    def _read_code(self, file: str) -> str:
        with suppress(Unreadable):
            content = self._codebase.project.read(file)
            if file.endswith(".ipynb"):
                return "\n".join(code_cells(content))
            return re.sub(r"(?m)^[ \t]*(?:>>>|\.\.\.) ", "", content.decode("utf-8-sig", errors="replace"))
        return ""


def _last_steps(text: str) -> Iterator[str]:
    """Those of its words, if they are paths."""
    return (word.rstrip("/").rpartition("/")[2] for word in text.split())


def _text_of(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_text_of(each) if isinstance(each, ast.Constant) else "_" for each in node.values)
    value = getattr(node, "value", None)
    return value.decode(errors="replace") if isinstance(value, bytes) else value if isinstance(value, str) else ""
