"""What is known of one function, method or top-level statement, as far as the import system goes."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Literal, NamedTuple

from chroma_lint.python.stubs.trees import dotted, source_of

IMPORTS_BY_NAME = frozenset({"import_module", "__import__", "importorskip", "reload"})


class Effect(Flag):
    NONE = 0
    WRITES = auto()
    """It may add to `sys.modules` or `sys.meta_path`, or replace an import function, for good."""
    PATCHES = auto()
    """It changes them with `monkeypatch`, `mocker` or a `patch.dict` block, which undo that."""
    REMOVES = auto()
    EXTENDS_PATH = auto()
    PROBES = auto()
    """It asks whether a module is there."""
    SKIPS = auto()
    IMPORTS = auto()
    RELOADS = auto()
    """It may have a loaded module run again, or load one that it doesn't name."""
    RUNS_TEXT = auto()


CHANGES = Effect.WRITES | Effect.PATCHES | Effect.REMOVES | Effect.EXTENDS_PATH


class Import(NamedTuple):
    module: str
    member: str | None
    bound: str
    """Empty for a module that is imported by a call."""


@dataclass(eq=False)
class Part:
    path: str
    kind: Literal["function", "class", "import", "statement"]
    """A class stands for all of it but its methods."""
    first_line: int
    last_line: int
    binds: frozenset[str]
    owner: str = ""
    """The class that it is, or lies in."""
    effects: Effect = Effect.NONE
    uses: set[str] = field(default_factory=set)
    """Names, each with the attributes that follow it."""
    words: set[str] = field(default_factory=set)
    """Its short strings, parameters and keywords: what may name a module, a mark or a fixture."""
    imports: list[Import] = field(default_factory=list)
    """Without those that are there for type checkers."""
    patched: list[Import] = field(default_factory=list)
    """The modules that it only names: as the target of a patch, or to `find_spec`."""
    hides_imports: bool = False
    """It may import what a file that is reduced to its imports doesn't: under a condition, or by a call."""
    computes_imports: bool = False
    """It imports a module whose name or file it works out."""
    looks_up_a_module: bool = False
    """It asks `find_spec` or `sys.modules`."""
    takes_modules_at: dict[int, bool] = field(default_factory=dict)
    """The lines where it takes an entry of `sys.modules` to use it (True) or return it, not to check or save it."""
    replaces_importer: bool = False
    holds_text_about_imports: bool = False
    decorators: set[str] = field(default_factory=set)
    registers_with: set[str] = field(default_factory=set)
    """What it adds something to, as `@app.get("/")` and `app.include_router(router)` do to `app`."""
    gives: set[str] = field(default_factory=set)
    """The names that it returns or yields, and `lambda` if it gives one."""
    inner_functions: set[str] = field(default_factory=lambda: {"lambda"})
    import_inputs: frozenset[str] = frozenset()
    """For a function that imports: those of `uses` that its conditions hang on."""
    mark_arguments: set[tuple[str, str]] = field(default_factory=set)
    """The strings that it gives to marks, each after the mark's name."""
    calls_a_parameter: bool = False
    calls_on_self: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    """The names that it declares `global`."""
    stub_inputs: frozenset[str] = frozenset()
    """Those of `uses` that decide what it writes to the import system."""
    skip_inputs: frozenset[str] = frozenset()
    """Those that decide whether it skips."""
    skip_lines: frozenset[int] = frozenset()
    """The lines that do."""
    marks_by_test_alone: frozenset[int] = frozenset()
    """The lines where a hook adds a mark for nothing but what the test is, and so on every machine."""

    @property
    def is_automatic(self) -> bool:
        """A hook, or a fixture that tests get without asking."""
        return "autouse" in self.words or any(name.startswith("pytest_") for name in self.binds)


def imports_in(node: ast.Import | ast.ImportFrom | ast.Call) -> list[Import]:
    if isinstance(node, ast.Import):
        return [Import(alias.name, None, alias.asname or alias.name) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [Import(source_of(node), alias.name, alias.asname or alias.name) for alias in node.names]
    name = node.args[0].value if node.args and isinstance(node.args[0], ast.Constant) else None
    is_import = isinstance(name, str) and dotted(node.func).rpartition(".")[2] in IMPORTS_BY_NAME
    return [Import(str(name), None, "")] if is_import else []
