"""Edits that put part of a test file inside one of the scopes of `stub_scopes.py`."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import libcst as cst

from chroma_lint.fixes import top_level
from chroma_lint.fixes.document import Document, NoFix, nodes_in
from chroma_lint.fixes.edits import Write
from chroma_lint.fixes.top_level import Statement
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.python.runners.discovery import Discovery

_SUPPORT = "stub_scopes"
_SET_UP_NAMES = ("setUpModule", "tearDownModule", "setup_module", "teardown_module")
_SET_UP_FUNCTIONS = """\
def setUpModule(){returns}:
    {scope}.enter()


def tearDownModule(){returns}:
    {scope}.leave()
"""
_SET_UP_FIXTURE = """\
@pytest.fixture(autouse=True, scope="module")
def _enter{scope}():
    with {scope}:
        yield
"""


def support_for(workspace: Workspace, discovery: Discovery, path: str) -> tuple[Write, str]:
    """The support module that a file can import, and its name there. The tests of one package share it."""
    directory, dots = posixpath.dirname(path), ""
    if workspace.exists(posixpath.join(directory, "__init__.py")):
        dots = "."
        while directory and _is_package_of_tests(workspace, discovery, posixpath.dirname(directory)):
            directory, dots = posixpath.dirname(directory), f"{dots}."
    elif not _is_on_path(discovery, directory):
        raise NoFix(f"the edit needs a helper module, which {path} couldn't import: its directory isn't on sys.path")
    target = posixpath.join(directory, f"{_SUPPORT}.py")
    source = Path(__file__).with_name(f"{_SUPPORT}.py").read_bytes()
    if workspace.exists(target):
        source = workspace.content(target)
        if not all(map(workspace.document(target).count, ("OwnModules", "WithoutStubs"))):
            raise NoFix(f"the edit needs a helper module at {target}, and another file has that name")
    return Write(target, source), dots + _SUPPORT


def _is_package_of_tests(workspace: Workspace, discovery: Discovery, directory: str) -> bool:
    path = posixpath.join(directory, "__init__.py")
    return workspace.exists(path) and discovery.is_test_code(path)


def _is_on_path(discovery: Discovery, directory: str) -> bool:
    for suite in discovery.suites:
        if directory in map(posixpath.dirname, (*suite.modules, *suite.conftests)):
            return "importlib" not in suite.config.arguments("--import-mode")
    return False


def statement_at(document: Document, statements: Sequence[cst.CSTNode], line: int) -> int:
    """The index of the one that holds a line."""
    starts = (
        min(document.parsed.line(each) for each in (node, *getattr(node, "decorators", ())))
        for statement in statements
        for node in (statement.body[:1] if isinstance(statement, cst.SimpleStatementLine) else [statement])
    )
    return max(sum(start <= line for start in starts) - 1, 0)


def inside(document: Document, scope: str, statements: Sequence[Statement]) -> cst.With:
    first, *rest = statements
    block = cst.IndentedBlock([first.with_changes(leading_lines=()), *rest])
    return cst.With([cst.WithItem(document.expression(scope))], block, leading_lines=first.leading_lines)


def arguments(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in sorted(set(names)))


def for_the_module(
    document: Document, body: Sequence[Statement], scope: str, value: str, run: range
) -> list[Statement]:
    """Defines a scope, and enters it for a run of top-level statements, which may be empty, and for all the tests."""
    if document.count(scope):
        raise NoFix(f"{document.path} has a {scope} already")
    has_set_up = any(map(document.count, _SET_UP_NAMES))
    template = _SET_UP_FIXTURE if has_set_up else _SET_UP_FUNCTIONS
    set_up = document.statements(template.format(scope=scope, returns=" -> None" * document.is_annotated))
    body = [_set_up_inside(document, scope, statement) for statement in body]
    before, wrapped, after = body[: run.start], body[run.start : run.stop], body[run.stop :]
    opening = [*document.statements(f"{scope} = {value}"), *([inside(document, scope, wrapped)] if wrapped else [])]
    edited = top_level.insert(before, len(before), opening, gap=1)
    edited = top_level.insert([*edited, *after], len(edited), set_up, gap=2)
    if has_set_up and not top_level.imports(before, "pytest"):
        edited = with_line(document, edited, "import pytest", len(before))
    return edited


def _set_up_inside(document: Document, scope: str, statement: Statement) -> Statement:
    """pytest calls a module's own set-up and tear-down outside its fixtures."""
    if not isinstance(statement, cst.FunctionDef) or statement.name.value not in _SET_UP_NAMES:
        return statement
    block = statement.body
    held = [cst.SimpleStatementLine(block.body)] if isinstance(block, cst.SimpleStatementSuite) else block.body
    lines = [line for line in held if isinstance(line, Statement)]
    return statement.with_changes(body=cst.IndentedBlock([inside(document, scope, lines)]))


def loading_statements(body: Sequence[Statement], needed: Collection[int]) -> range:
    """From the first needed statement to the last that may import something as the file loads."""
    if not needed:
        return range(end := top_level.end_of_imports(body), end)
    last, has_tests = max(needed), False
    for index, statement in enumerate(body):
        if isinstance(statement, (cst.FunctionDef, cst.ClassDef)):
            has_tests |= statement.name.value.lower().startswith("test")
        elif not _is_main_block(statement):
            kinds = (cst.Import, cst.ImportFrom) if has_tests else (cst.Import, cst.ImportFrom, cst.Call)
            last = max(last, index) if any(isinstance(node, kinds) for node in nodes_in(statement)) else last
    return range(min(needed), last + 1)


def _is_main_block(statement: Statement) -> bool:
    test = nodes_in(statement.test) if isinstance(statement, cst.If) else ()
    return any(isinstance(node, cst.Name) and node.value == "__name__" for node in test)


def with_line(document: Document, body: Sequence[Statement], line: str, before: int) -> list[Statement]:
    """Adds an import after the leading ones, unless it is there."""
    (new,) = document.statements(line)
    index = top_level.end_of_imports(body[:before])
    if any(document.code(each).strip() == line for each in body[:index]):
        return list(body)
    following = [top_level.spaced(each, 1) if not index else each for each in body[index : index + 1]]
    return [*body[:index], top_level.spaced(new, 1 if index else 0), *following, *body[index + 1 :]]
