"""Building lists, tuples and sets. A set is a sequence that holds no element twice, as far as can be told."""

from __future__ import annotations

from chroma_lint.engine.containers import Seq, is_vague, key_of
from chroma_lint.engine.joins import concatenate
from chroma_lint.engine.values import Items
from chroma_lint.python.semantics.language import Python

SETS = ("set", "frozenset", "keys")


def make(kind: str, items: Items) -> Seq:
    return Seq(kind, _distinct(items) if kind in SETS else items)


def extend(py: Python, sequence: Seq, more: Items) -> None:
    items = concatenate(sequence.items, more)
    sequence.replace(py.it, _distinct(items) if sequence.kind in SETS else items)


def length(sequence: Seq) -> int | None:
    known, rest = sequence.items.known, sequence.items.rest
    may_repeat = sequence.kind in SETS and len(known) > 1 and any(map(is_vague, known))
    return None if rest is not None or may_repeat else len(known)


def _distinct(items: Items) -> Items:
    return Items(tuple({key_of(element): element for element in items.known}.values()), items.rest)
