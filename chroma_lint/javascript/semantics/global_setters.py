"""Which files set which globals."""

from __future__ import annotations

from chroma_lint.engine.codebase import Codebase


class Globals:
    def __init__(self, codebase: Codebase) -> None:
        self._setters: dict[str, list[str]] = {}
        for path in codebase.sources("javascript"):
            stores = (each.partition(".") for each in codebase.scan(path).stores.holding("global"))
            for name in {name for holder, _, name in stores if holder in ("global", "globalThis")}:
                self._setters.setdefault(name, []).append(path)

    def setters(self, name: str) -> list[str]:
        return self._setters.get(name, [])
