"""A temp directory for a place in test code: pytest's `tmp_path` where that can be had."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst

from chroma_lint.fixes.conventions import numbered
from chroma_lint.fixes.document import Document
from chroma_lint.fixes.edits import Define, Edit, Import, Replace

_MAKE = 'tempfile.mkdtemp(prefix="chroma-")'


class TempDirectory(NamedTuple):
    code: str
    is_path: bool
    """It is a `Path`, and no string."""
    edits: tuple[Edit, ...]

    @property
    def as_string(self) -> str:
        return f"str({self.code})" if self.is_path else self.code


def temp_directory_for(document: Document, nodes: Sequence[cst.CSTNode], directory: str) -> TempDirectory:
    """The places used that one directory before, so within a test they still get one."""
    functions = [document.function_around(node) for node in nodes]
    if all(function and _gets_fixtures(document, function) for function in functions):
        edits = (edit for function in dict.fromkeys(functions) if function for edit in _ask(document, function))
        return TempDirectory("tmp_path", True, tuple(edits))
    tempfile = Import(document.path, "tempfile")
    if functions == [None]:
        return TempDirectory(_MAKE, False, (tempfile,))
    name = unused_name(document, "CHROMA_DIR", directory)
    return TempDirectory(name, False, (tempfile, Define(document.path, f"{name} = {_MAKE}")))


def unused_name(document: Document, stem: str, owner: str) -> str:
    """The same for one owner, and another for the next, however many edits the file gets at once."""
    if owner not in document.new_names:
        taken = document.new_names.values()
        document.new_names[owner] = next(name for name in numbered(stem) if not (name in taken or document.count(name)))
    return document.new_names[owner]


def _gets_fixtures(document: Document, function: cst.FunctionDef) -> bool:
    """Whether it is a test or a fixture of one test, and pytest alone calls it."""
    owners = [node for node in document.around(function) if isinstance(node, (cst.FunctionDef, cst.ClassDef))]
    if any(not isinstance(owner, cst.ClassDef) or owner.bases for owner in owners):
        return False
    decorators = [document.code(each.decorator) for each in function.decorators]
    if any("fixture" in each.partition("(")[0] and "usefixtures" not in each for each in decorators):
        return not any("scope" in each and "function" not in each for each in decorators)
    is_plain = all(each.startswith(("pytest.mark.", "patch", "mock.patch", "unittest.mock.")) for each in decorators)
    return function.name.value.startswith("test") and is_plain and document.count(function.name.value) == 1


def _ask(document: Document, function: cst.FunctionDef) -> list[Edit]:
    old = function.params
    if any(each.name.value == "tmp_path" for each in (*old.params, *old.kwonly_params)):
        return []
    new, imports = cst.Param(cst.Name("tmp_path")), list[Edit]()
    if function.returns:
        kind = "Path" if document.count("Path") else "pathlib.Path"
        imports += [] if document.count("Path") else [Import(document.path, "pathlib")]
        new = new.with_changes(annotation=cst.Annotation(cst.parse_expression(kind)))
    required = [each for each in old.params if each.default is None]
    optional = old.params[len(required) :]
    if required and not optional:  # The new last parameter takes over the way to the bracket.
        last = required[-1]
        new = new.with_changes(comma=last.comma, whitespace_after_param=last.whitespace_after_param)
        comma = required[-2].comma if required[1:] else cst.MaybeSentinel.DEFAULT
        required[-1] = last.with_changes(comma=comma, whitespace_after_param=cst.SimpleWhitespace(""))
    return [*imports, Replace(document.path, old, old.with_changes(params=[*required, new, *optional]))]
