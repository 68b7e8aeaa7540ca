"""The examples in docstrings and text files, and the cells of notebooks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from textwrap import dedent

from chroma_lint.engine.calls import activate
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.flow import Frame
from chroma_lint.engine.values import NONE, Module, Value
from chroma_lint.python.index.syntax_trees import parse, syntax_tree
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.syntax.notebooks import code_cells
from chroma_lint.python.syntax.read import read

PROMPT = ">>> "
_BLOCK = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}) *py[^\n]*\n(?P<code>.*?)^[ \t]*\1")
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Doctest:
    name: str
    """The definition that it documents, within its file."""
    line: int
    code: str
    """The examples, each on the line where it stands in the file."""

    @property
    def last_line(self) -> int:
        return self.code.count("\n") + 1

    @property
    def imports(self) -> Iterator[str]:
        for node in ast.walk(parse(self.code)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                yield from (f"{module.removesuffix('.')}.{alias.name}" for alias in node.names)

    @property
    def names(self) -> set[str]:
        nodes = list(ast.walk(parse(self.code)))
        return {name for node in nodes for field in ("id", "attr", "name") if (name := getattr(node, field, None))}


def doctests_in(codebase: Codebase, path: str) -> list[Doctest]:
    if path.endswith(".ipynb"):
        return [Doctest("", 1, code) for code in code_cells(codebase.content(path))]
    if not codebase.spells(path, PROMPT):
        return []
    if not path.endswith(".py"):
        return list(_parse(path, 1, codebase.content(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")))
    return list(_in_definition(syntax_tree(codebase, path), ()))


def blocks_in(codebase: Codebase, path: str) -> list[Doctest]:
    """The Python between a Markdown page's fences."""
    text = codebase.content(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    blocks = ((text.count("\n", 0, each.start("code")), dedent(each["code"])) for each in _BLOCK.finditer(text))
    return [Doctest("", lines_before + 1, "\n" * lines_before + code) for lines_before, code in blocks]


def _in_definition(
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, names: Sequence[str]
) -> Iterator[Doctest]:
    if (text := ast.get_docstring(node, clean=False)) is not None:
        yield from _parse(".".join(names), node.body[0].lineno, text)
    pending: list[ast.AST] = list(node.body) if isinstance(node, (ast.Module, ast.ClassDef)) else []
    for child in pending:
        if isinstance(child, _DEFINITIONS):
            yield from _in_definition(child, [*names, child.name])
        elif not isinstance(child, ast.expr):
            pending += ast.iter_child_nodes(child)


def _parse(name: str, line: int, text: str) -> Iterator[Doctest]:
    import doctest  # slow to import

    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:  # doctest refuses the whole text too
        return
    lines: list[str] = []
    for example in examples:
        if not example.options.get(doctest.SKIP) and parse(example.source).body:
            lines += [""] * (line + example.lineno - 1 - len(lines))
            lines += example.source.splitlines()
    if examples:
        yield Doctest(name, line, "\n".join([*lines, ""]))


def run_examples(py: Python, module: Module, doctest: Doctest, extra_names: dict[str, Value]) -> None:
    """They run in a copy of the module's globals, and an exception ends only its own example."""
    it, namespace = py.it, Module(module.name, module.path, is_text=True)
    namespace.slots.update(module.slots)
    namespace.slots.update(extra_names)

    def run(index: int) -> Value:
        activate(it, Frame(namespace, None, it.frame, len(it.heap.trail)), statements[index : index + 1])
        return NONE

    statements = read(doctest.code.encode(errors="replace"), module.path).body.statements()
    for index in range(len(statements)):
        py.unless_raised(partial(run, index))
