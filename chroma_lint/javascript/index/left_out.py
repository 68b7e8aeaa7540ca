"""Scripts that the project imports, although git ignores them or the settings exclude them. They aren't followed."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.searching import nodes_of_file
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.syntax.front_end import scan
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place


class LeftOutImport(NamedTuple):
    place: Place
    entry: str
    """One of the project's `left_out`."""


def left_out_imports(codebase: Codebase, loads: JavaScriptLoads) -> Iterator[LeftOutImport]:
    for entry in codebase.project.left_out:
        stem = posixpath.splitext(entry)[0] if entry.endswith(JAVASCRIPT_SUFFIXES) else entry
        word = posixpath.basename(stem)
        for path in (each for each in codebase.sources("javascript") if codebase.spells(each, word)):
            for specifier in codebase.scan(path).imports:
                absent = (
                    each.name for each in loads.resolutions(specifier, path) if each.kind in ("missing", "ignored")
                )
                if any(name == stem or name.startswith((f"{stem}.", f"{stem}/")) for name in absent):
                    yield from (LeftOutImport(place, entry) for place in _places_naming(codebase, path, specifier))


def _places_naming(codebase: Codebase, path: str, specifier: str) -> list[Place]:
    nodes = nodes_of_file(codebase, path)
    naming = (each for each in nodes if specifier in (getattr(each, "module", None), getattr(each, "value", None)))
    return sorted({Place(path, node.line) for node in naming}) or [Place(path, 1)]


def with_ways_through_left_out(
    codebase: Codebase, loads: JavaScriptLoads, graph: LoadGraph, sites: Sequence[Site]
) -> list[Site]:
    """Such an import may get to the sites that the script's own imports lead to."""
    behind: dict[str, set[str]] = {}
    ways: dict[str, list[Place]] = {}
    for place, entry in left_out_imports(codebase, loads) if sites else ():
        if entry not in behind:
            scripts = codebase.project.sources_left_out(entry, JAVASCRIPT_SUFFIXES)
            found = (loads.resolutions(name, path) for path, content in scripts for name in scan(content, path).imports)
            behind[entry] = graph.below(each.name for some in found for each in some if each.kind == "source")
        for path in behind[entry]:
            ways.setdefault(path, []).append(place)
    return [replace(site, named_at=(*site.named_at, *ways.get(site.place.path, ()))) for site in sites]
