"""How a library without a model is told to use Chroma: `connect(provider="chroma")`."""

from __future__ import annotations

import re

from chroma_lint.chroma.names import says_chroma
from chroma_lint.chroma.unmodelled import sounds_like_an_opener

PICKED = "a call that names Chroma"
"""What stands for the constructor at such a site."""
NAMES = frozenset({"chroma", "chromadb", "Chroma", "ChromaDB", "ChromaDb", "CHROMA", "CHROMADB"})
MEMBERS = frozenset({"CHROMA", "CHROMADB", "CHROMA_DB"})
"""Of a library's enum."""
PICKS = re.compile(r"(?i)provider|backend|store|db$|db_|database|driver|engine|kind|type|vector")
"""The keywords and keys under which the name may pick a store. Under any other it is data."""
SCHEMES = ("chroma://", "chromadb://", "chroma+")


def is_a_picking_method(name: str) -> bool:
    """As in `Builder().with_chroma()`."""
    return says_chroma(name) and sounds_like_an_opener(name)
