"""What a file's scan has to show if it installs a stub."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chroma_lint.engine.scan import Scan

IMPORTERS = ("__import__", "import_module")
"""The functions that code may replace, to decide what an import gives."""
TABLES = ("modules", "meta_path")
_IN_A_TEXT = re.compile(
    r"sys *\. *modules *[.\[,]|\bmeta_path\b|from sys import|\bsys as |\.(?:__import__|import_module) *=[^=]"
)


def may_change_imports(scan: Scan) -> bool:
    replaced = (each for name in IMPORTERS for each in (*scan.stores.holding(name), *scan.texts.holding(name)))
    may_be_of_sys = scan.members.has_any(TABLES) or (scan.spells("sys") and any(map(scan.spells, TABLES)))
    return may_be_of_sys or any(replaced)


def may_run_text(scan: Scan) -> bool:
    return scan.spells("builtins.exec") or scan.spells("builtins.eval")


def is_about_imports(text: str) -> bool:
    """Whether a string may change the import system, if it is run as code."""
    return _IN_A_TEXT.search(text) is not None
