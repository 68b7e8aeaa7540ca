"""Which file an import means."""

from chroma_lint.javascript.semantics.resolution.resolver import (
    SOURCE_SUFFIXES,
    Alias,
    Resolution,
    Resolver,
    is_built_in,
)

__all__ = ["SOURCE_SUFFIXES", "Alias", "Resolution", "Resolver", "is_built_in"]
