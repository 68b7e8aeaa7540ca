"""The aliases of babel-plugin-module-resolver whose targets are spelt out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.searching import nodes_of_file
from chroma_lint.javascript.semantics.resolution.manifests import Manifests, directories_above, inside, table_at, texts
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES

_PLUGIN = "module-resolver"


class BabelAliases:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._manifests = codebase, Manifests(codebase)
        self._in_directory = cache(lambda directory: list(self._find(directory)))

    def for_file(self, path: str) -> list[tuple[str, str]]:
        return [each for directory in directories_above(path) for each in self._in_directory(directory)]

    def _find(self, directory: str) -> Iterator[tuple[str, str]]:
        for name in self._codebase.listing.get(directory, []):
            path = inside(directory, name)
            if name.startswith((".babelrc", "babel.config.", "package.json")) and self._codebase.spells(path, _PLUGIN):
                is_code = name.endswith(JAVASCRIPT_SUFFIXES)
                pairs = self._in_code(path) if is_code else _in_data(self._manifests.data(path))
                yield from ((alias, inside(directory, target)) for alias, target in pairs if target.startswith("./"))

    def _in_code(self, path: str) -> Iterator[tuple[str, str]]:
        """The table may stand in a variable, so any in the file counts."""
        for node in nodes_of_file(self._codebase, path):
            if type(node) is ir.Entry and type(node.key) is ir.Constant and isinstance(node.key.value, str):
                yield node.key.value, _path_in(node.value)


def _path_in(node: ir.Node) -> str:
    """A string, or `path.resolve(__dirname, "src", "db")`."""
    if type(node) is ir.Call and type(node.callee) is ir.Attribute and node.callee.name in ("join", "resolve"):
        return "/".join([".", *filter(None, (_path_in(each.value) for each in node.arguments))])
    return node.value if type(node) is ir.Constant and isinstance(node.value, str) else ""


def _in_data(data: object) -> Iterator[tuple[str, str]]:
    yield from ((alias, target) for alias, given in table_at(data, "alias").items() for target in texts(given))
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _in_data(part)
