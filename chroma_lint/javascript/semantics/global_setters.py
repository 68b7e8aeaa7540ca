"""Which files set which globals, by the look of their text."""

from __future__ import annotations

import re

from chroma_lint.engine.codebase import Codebase

_SETS = re.compile(rb"global(?:This)?\.([\w$]+)\s*(?:\?\?|\|\|)?=(?!=)")


class Globals:
    def __init__(self, codebase: Codebase) -> None:
        self._setters: dict[str, list[str]] = {}
        for path in codebase.sources("javascript"):
            for name in set(_SETS.findall(codebase.content(path))):
                self._setters.setdefault(name.decode(), []).append(path)

    def setters(self, name: str) -> list[str]:
        return self._setters.get(name, [])
