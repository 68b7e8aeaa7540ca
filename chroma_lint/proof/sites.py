"""The entries of the census."""

from __future__ import annotations

from dataclasses import dataclass

from chroma_lint.results import Place


@dataclass(frozen=True, slots=True)
class Site:
    place: Place
    constructor: str
    """One of a `Constructor`'s names, or `ChromaClient`."""
    is_call: bool = True
    """False for a constructor that is only referred to, and may be called anywhere. It shows only when unproven."""
    spelling: str | None = None
    """The last name before the parenthesis. It tells the call from others that start at the same place."""
    named_at: tuple[Place, ...] = ()
    """The code that names a file or a directory through which a library may get there."""
