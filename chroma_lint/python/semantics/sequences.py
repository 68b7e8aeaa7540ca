"""Building lists, tuples and sets. A set is a sequence that holds no element twice, as far as can be told."""

from __future__ import annotations

from chroma_lint.engine.containers import Seq, is_vague, key_of
from chroma_lint.engine.joins import concatenate
from chroma_lint.engine.values import Const, Items, Value
from chroma_lint.python.semantics.hashing import as_key
from chroma_lint.python.semantics.language import Python

SETS = ("set", "frozenset", "keys")


def make(py: Python, kind: str, items: Items) -> Seq:
    return Seq(kind, _distinct(_hashed(py, items)) if kind in SETS else items)


def use_up(py: Python, iterable: Value) -> Items:
    """All its elements. An iterator has none left afterwards."""
    items = py.it.iterate(iterable)
    if isinstance(iterable, Seq) and iterable.kind == "iterator":
        iterable.replace(py.it, Items((), items.rest))
    return items


def _hashed(py: Python, items: Items) -> Items:
    for element in items.all():
        if type(element) is not Const:
            as_key(py, element)
    return items


def extend(py: Python, sequence: Seq, more: Items) -> None:
    items = concatenate(sequence.items, _hashed(py, more) if sequence.kind in SETS else more)
    sequence.replace(py.it, _distinct(items) if sequence.kind in SETS else items)


def length(sequence: Seq) -> int | None:
    known, rest = sequence.items.known, sequence.items.rest
    may_repeat = sequence.kind in SETS and len(known) > 1 and any(map(is_vague, known))
    return None if rest is not None or may_repeat else len(known)


def _distinct(items: Items) -> Items:
    return Items(tuple({key_of(element): element for element in items.known}.values()), items.rest)
