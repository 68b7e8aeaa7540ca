"""The sites that a process can still get to, given the modules that its tests have replaced for good.

Footprints go by names, so code that imports a mocked module seems to lead to all that the real one does.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.journal import FILE, journal
from chroma_lint.engine.source import names
from chroma_lint.javascript.index.linker import JavaScriptLinker
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.index.starters import may_start_processes
from chroma_lint.javascript.libraries.module_mocks import IMPORT, REQUIRE
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.syntax.facts import PAST_MOCKS
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import SITES, ReachGraph

_GET_AROUND_MOCKS = names("spawn spawnSync Bun proxyquire esmock rewire createRequire Worker")


class _Loads(NamedTuple):
    imported: frozenset[str]
    """The files that it loads in ways that a mock applies to."""
    named: frozenset[str]
    """Those that it may load in any other way."""
    may_require: bool


class Confines:
    """For one codebase."""

    def __init__(self, codebase: Codebase, loads: JavaScriptLoads, graph: LoadGraph) -> None:
        self._codebase, self._graph, self._linker = codebase, graph, JavaScriptLinker(codebase, loads)
        self._loads_of, self._confined = cache(self._find_loads), lru_cache(8)(self._confine)

    def targets(self, node: Node) -> int:
        """Once the test file has been loaded. It holds from then on, whatever runs."""
        mocks, reach = node.mocking.modules, node.driver.run.reach
        if not (replaced := mocks.replaced_files(IMPORT)):
            return -1
        loaded = frozenset(map(str, dict.keys(node.js.it.modules.slots)))
        files, traits = self._confined(reach, loaded, frozenset(replaced), frozenset(mocks.replaced_files(REQUIRE)))
        journal.asked.update((FILE, path, 0) for path in files)
        sites = sum(bit for place, bit in reach.site_bits.items() if place.path in files)
        return ~SITES | sites | reach.beyond_names(traits)

    def _confine(
        self, reach: ReachGraph, loaded: frozenset[str], for_import: frozenset[str], for_require: frozenset[str]
    ) -> tuple[set[str], int]:
        return self._may_load(loaded, for_import, for_import & for_require), reach.whole(loaded).traits

    def _may_load(self, loaded: Collection[str], for_import: Collection[str], for_both: Collection[str]) -> set[str]:
        found, unconfined, pending = set(loaded), set[str](), list(loaded)
        for path in pending:  # which grows
            loads = self._loads_of(path)
            replaced = for_both if loads.may_require else for_import
            for other in self._graph.loaded_by(path):
                if other in loads.named or (other not in loads.imported and other not in replaced):
                    unconfined.add(other)
                elif other not in replaced and other not in found:
                    found.add(other)
                    pending.append(other)
        return found | self._graph.below(unconfined)

    def _find_loads(self, path: str) -> _Loads:
        unit, linker = self._codebase.unit(path), self._linker
        facts = [each.facts for each in unit.outline] if unit else []
        words = frozenset[str]().union(*(each.mentions for each in unit.outline)) if unit else frozenset[str]()
        gets_around = not words.isdisjoint(_GET_AROUND_MOCKS) or may_start_processes(self._codebase.scan(path))
        if unit is None or any(each.computes_imports for each in facts) or gets_around:
            return _Loads(frozenset(), frozenset(self._graph.loaded_by(path)), may_require=True)
        imports = [
            (spelt, file) for each in facts for spelt in each.imports for file in linker.files(spelt.module, path)
        ]
        named = {file for each in facts for text in each.strings for file, _ in linker.named_by(text, path)}
        named.update(file for spelt, file in imports if spelt.member == PAST_MOCKS or "?" in spelt.module)
        return _Loads(frozenset(file for _, file in imports), frozenset(named), "require" in words)
