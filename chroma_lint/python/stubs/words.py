"""The words without which code can't install a stub, for a search that parses nothing."""

from __future__ import annotations

import re

IMPORTERS = ("__import__", "import_module")
"""The functions that code may replace, to decide what an import gives."""
_TABLES = (b"modules", b"meta_path")
_REPLACEMENTS = [(name.encode(), re.compile(rf"{name}(?:['\"]| *=[^=])".encode())) for name in IMPORTERS]
_CALLS_EXEC = re.compile(rb"e(?<![\w.]e)(?:xec|val)\(")
_IN_A_TEXT = re.compile(r"sys\.modules[.\[,]|\bmeta_path\b|from sys import|\.(?:__import__|import_module) *=[^=]")


def may_replace_an_importer(content: bytes) -> bool:
    return any(name in content and replacement.search(content) for name, replacement in _REPLACEMENTS)


def may_change_imports(content: bytes) -> bool:
    return (b"sys" in content and any(word in content for word in _TABLES)) or may_replace_an_importer(content)


def may_run_text(content: bytes) -> bool:
    return _CALLS_EXEC.search(content) is not None


def is_about_imports(text: str) -> bool:
    """Whether a string may change the import system, if it is run as code."""
    return _IN_A_TEXT.search(text) is not None
