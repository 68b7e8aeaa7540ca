"""Chroma's names: the defaults, what counts as a test namespace, and what Chroma rejects."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

DEFAULT_TENANT = "default_tenant"
DEFAULT_DATABASE = "default_database"

_TEST_WORDS = frozenset({"test", "tests", "testing"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def is_default(tenant: str, database: str) -> bool:
    return tenant == DEFAULT_TENANT and database == DEFAULT_DATABASE


def words_in(name: str) -> list[str]:
    """`["chroma", "db", "store"]` for `ChromaDB_store`."""
    return [word.lower() for word in _WORD.findall(name)]


def says_chroma(name: str) -> bool:
    """`chromatic` is another word."""
    return any(word == "chroma" or word.startswith("chromadb") for word in words_in(name))


def is_test_name(name: str, patterns: Iterable[str] = ()) -> bool:
    """Whether `test`, `tests` or `testing` is a word of the name, or one of the glob patterns matches it."""
    has_word = not _TEST_WORDS.isdisjoint(words_in(name))
    return has_word or any(fnmatchcase(name, pattern) for pattern in patterns)


def is_test_namespace(tenant: str, database: str, patterns: Iterable[str] = ()) -> bool:
    """The default namespace never is one, whatever the patterns match."""
    patterns = tuple(patterns)
    return not is_default(tenant, database) and (is_test_name(tenant, patterns) or is_test_name(database, patterns))
