"""What a language's front end tells the rest of the program about one file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from chroma_lint.engine import ir


@dataclass(frozen=True, slots=True)
class Scan:
    """What a quick look without a parser finds. It may say too much, never too little."""

    imports: tuple[str, ...]
    """Every module that the file may load, at any depth, spelt as `ir.Import.module` is."""
    strings: tuple[str, ...]
    """String literals that look like a dotted module name or the path of a script."""
    loads_by_computed_name: bool


@dataclass(frozen=True, slots=True)
class Definition:
    """A top-level function, a method, or a statement that runs on import, with everything nested in it."""

    kind: Literal["function", "method", "class", "import", "statement"]
    first_line: int
    last_line: int
    defines: tuple[str, ...]
    """The names that it binds or may store into: `a` for `a = x`, `a[k] = x`, `a.add(x)`, `a(x)` and `@a.add`.

    A function, method or class has its own name first.
    """
    mentions: frozenset[str]
    """Every name, attribute and word of a short string in it. Comments and docstrings don't count."""
    owner: str | None = None
    """The class that it lies in."""
    computes_names: bool = False
    """It looks up an attribute, global or module by a computed name, or runs code from a string."""


@dataclass(frozen=True, slots=True)
class Unit:
    """A file that parses."""

    outline: tuple[Definition, ...]
    """In source order. A class covers only its header; its members follow, with `owner` set."""
    body: ir.Body
    """The module's statements. Lowering any body may raise `Unreadable`."""


Reader = Callable[[bytes, str], Unit]
"""Takes a file's bytes and its path. Raises `Unreadable`."""
