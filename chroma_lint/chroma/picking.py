"""How a library without a model is told to use Chroma: `connect(provider="chroma")`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from chroma_lint.chroma.names import says_chroma
from chroma_lint.chroma.unmodelled import sounds_like_an_opener
from chroma_lint.engine.codebase import Codebase

PICKED = "a call that names Chroma"
"""What stands for the constructor at such a site."""
NAMES = frozenset({"chroma", "chromadb", "Chroma", "ChromaDB", "ChromaDb", "CHROMA", "CHROMADB"})
MEMBERS = frozenset({"CHROMA", "CHROMADB", "CHROMA_DB"})
"""Of a library's enum."""
PICKS = re.compile(r"(?i)provider|backend|store|db$|db_|database|driver|engine|kind|type|vector")
"""The keywords and keys under which the name may pick a store. Under any other it is data."""
SCHEMES = ("chroma://", "chromadb://", "chroma+")


def undefined_openers(codebase: Codebase, sources: Iterable[str], described: Collection[str]) -> set[str]:
    """The names that say `chroma`, and that the project calls but doesn't define: a library's, however it is held."""
    speaking = [path for path in sources if codebase.scan(path).speaks_of("chroma")]
    called = {name for path in speaking for name in codebase.scan(path).calls if is_a_picking_method(name)}
    called -= {name for name in called if name.endswith(("Error", "Exception"))}
    packages = {name.partition(".")[0] for name in described}
    used = {package for package in packages if any(codebase.spells(path, package) for path in speaking)}
    called -= {step for name in described if name.partition(".")[0] in used for step in name.split(".")}
    for path in speaking:
        unit = codebase.unit(path) if codebase.scan(path).names.has_any(called) else None
        for part in unit.outline if unit else ():
            called -= part.facts.stores.union(part.defines[:1] if part.kind in ("class", "function", "method") else ())
    return called


def is_a_picking_method(name: str) -> bool:
    """As in `Builder().with_chroma()`."""
    return says_chroma(name) and sounds_like_an_opener(name)
