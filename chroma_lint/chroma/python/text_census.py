"""Code that is only text to the census: a string, a script without an ending, a notebook or a document.

The string in the tests that holds it, or names its file, counts as a site. So the tests that may run it are followed.
"""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.runners.doctests import doctests_in
from chroma_lint.python.runners.syntax_trees import syntax_tree
from chroma_lint.results import Place

NOTEBOOK_RUNNERS = ("nbclient", "nbconvert", "papermill", "testbook")
_RUNS_TEXT = (b"subprocess", b"exec", b"runpy", b"os.system", b"pytester", *map(str.encode, NOTEBOOK_RUNNERS))
_IMPORTS_CHROMA = re.compile(r"(?m)(?:^|;)[ \t>]*(?:import|from) +\w*chroma")
_DOCUMENTS = (".ipynb", ".md", ".rst")


class CodeInText(NamedTuple):
    place: Place
    code: str

    @property
    def may_build_client(self) -> bool:
        return _IMPORTS_CHROMA.search(self.code) is not None


def code_in_text(codebase: Codebase) -> list[CodeInText]:
    scripts = codebase.project.python_scripts_without_ending
    words = [b"chroma", *map(str.encode, (*_DOCUMENTS, *map(posixpath.basename, scripts)))]
    files = [*scripts, *(path for path in codebase.project.files if path.endswith(_DOCUMENTS))]
    found: list[CodeInText] = []
    for path in codebase.sources("python"):
        may_be_of_tests = bool(codebase.settings.tests) or "test" in path.lower()
        if may_be_of_tests and all(any(codebase.spells(path, word) for word in some) for some in (_RUNS_TEXT, words)):
            for place, text in _strings(codebase, path):
                pieces = [text] if _IMPORTS_CHROMA.search(text) else list(_named_by(codebase, text, files))
                found += [CodeInText(place, "\n".join(pieces))] if pieces else []
    return found


def _strings(codebase: Codebase, path: str) -> Iterator[tuple[Place, str]]:
    nodes = list(ast.walk(syntax_tree(codebase, path)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield Place(path, node.lineno, node.col_offset + 1), node.value


def _named_by(codebase: Codebase, text: str, files: list[str]) -> Iterator[str]:
    names = {posixpath.basename(word) for word in text.split()}
    patterns = [name for name in names if name.startswith("*") and name.endswith(_DOCUMENTS)]
    for path in files:
        if (name := posixpath.basename(path)) in names or any(fnmatchcase(name, each) for each in patterns):
            if path.endswith(".ipynb"):
                yield "\n".join(cell.code for cell in doctests_in(codebase, path))
            elif _IMPORTS_CHROMA.search(code := codebase.content(path).decode(errors="replace")) or "." not in name:
                yield code
