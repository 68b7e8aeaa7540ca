"""The reach graph's answers as short texts, the same in any process and wherever the code lies in its file."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from itertools import compress
from typing import Any

from chroma_lint.engine.footprint import TRAIT_BITS, Footprint
from chroma_lint.engine.journal import Question
from chroma_lint.engine.source import OWN_OBJECT, Facts
from chroma_lint.proof import reach
from chroma_lint.proof.reach import ReachGraph
from chroma_lint.results import Place

_ONLY_ONES = bytes.maketrans(b"0", b"\0")


class Fingerprints:
    def __init__(self, graph: ReachGraph, anchor: Callable[[Place], object]) -> None:
        """`anchor` names a site without its line."""
        self._graph, self._weights = graph, list[int]()
        self._sites = {bit.bit_length() - 1 + TRAIT_BITS: place for place, bit in graph.site_bits.items()}
        self._anchor, self._of_bits, self._known = anchor, cache(self._sum_of_weights), dict[Question, str]()
        self._ask: dict[str, Callable[[str, Any], Footprint]] = {
            reach.FOOTPRINT: graph.footprint,
            reach.INNER: graph.inner_footprint,
            reach.BEHIND: graph.behind,
            reach.ON_LOAD: lambda path, _: graph.on_load(path),
            reach.LOADING: lambda path, _: graph.loading(path).only(),
            reach.WHOLE_FILE: lambda path, _: graph.whole([path]),
        }

    def of(self, question: Question) -> str:
        """Empty for a question that isn't for the graph."""
        kind, _, name = question
        if kind == reach.NAMED:  # It depends on what is in sight.
            return self._of_bits(self._graph.named(str(name)) << TRAIT_BITS)
        if question not in self._known:
            self._known[question] = self._answer(*question)
        return self._known[question]

    def _answer(self, kind: str, path: str, where: Any) -> str:
        if kind == reach.TARGETS:
            return self._of_bits(self._graph.at(path, where) << TRAIT_BITS)
        if kind == reach.FACTS:
            return f"{number_of(list(map(_in_order, self._graph.facts_around(path, where)))):x}"
        return self._of_bits(self._ask[kind](path, where).bits) if kind in self._ask else ""

    def _sum_of_weights(self, bits: int) -> str:
        marks, weights = self._graph.marks, self._weights
        for position in range(len(weights), bits.bit_length()):
            kind, site = marks.kinds[position], self._sites.get(position)
            unnamed = position if site is None else self._anchor(site)
            weights.append(number_of(unnamed if kind is None else (int(kind), marks.names[position])))
        return f"{sum(compress(weights, bin(bits)[:1:-1].encode().translate(_ONLY_ONES))):x}"


def _in_order(facts: Facts) -> list[object]:
    """What a run asks of them: see `engine.parameters`."""
    handled = [(name, use, asked if asked is None else sorted(asked)) for name, use, asked in facts.parameters]
    own = facts.own_attributes if facts.own_attributes is None else sorted(facts.own_attributes)
    return [handled, own, facts.computes_names, OWN_OBJECT in facts.stores, OWN_OBJECT in facts.exposes]


def number_of(value: object) -> int:
    return int.from_bytes(blake2b(repr(value).encode(errors="surrogatepass"), digest_size=8).digest(), "big")
