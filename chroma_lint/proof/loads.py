"""Which files may load which."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property


class LoadGraph:
    def __init__(self, paths: Sequence[str], loads: Callable[[str], Iterable[str]]) -> None:
        self._paths = paths
        self._known = frozenset(paths)
        self._loads = loads
        self._loaded: dict[str, tuple[str, ...]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._known

    def within(self, paths: Iterable[str]) -> LoadGraph:
        """The part that these files may load."""
        return LoadGraph(sorted(self.below(paths)), self.loaded_by)

    def loaded_by(self, path: str) -> tuple[str, ...]:
        if path not in self._loaded:
            self._loaded[path] = tuple(other for other in dict.fromkeys(self._loads(path)) if other != path)
        return self._loaded[path]

    def loaders_of(self, path: str) -> Sequence[str]:
        return self._loaders.get(path, ())

    def below(self, paths: Iterable[str]) -> set[str]:
        """The files, and all that they may load."""
        return _closure(paths, self.loaded_by)

    def above(self, paths: Iterable[str]) -> set[str]:
        """The files, and all that may load them."""
        return _closure(paths, self.loaders_of)

    def distances(self, paths: Iterable[str]) -> dict[str, int]:
        """For each file that may load one of these: in how many steps."""
        found = dict.fromkeys(paths, 0)
        for path in (pending := list(found)):
            news = [loader for loader in self.loaders_of(path) if loader not in found]
            found.update(dict.fromkeys(news, found[path] + 1))
            pending += news
        return found

    @cached_property
    def _loaders(self) -> dict[str, list[str]]:
        loaders: dict[str, list[str]] = {}
        for path in self._paths:
            for loaded in self.loaded_by(path):
                loaders.setdefault(loaded, []).append(path)
        return loaders


def _closure(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        for path in neighbours(pending.pop()):
            if path not in found:
                found.add(path)
                pending.append(path)
    return found
