"""Building lists, tuples and sets. A set is a sequence that holds no element twice, as far as can be told."""

from __future__ import annotations

from chroma_lint.engine.containers import Seq, is_vague, key_of
from chroma_lint.engine.joins import concatenate, join_paths
from chroma_lint.engine.values import MISSING, NONE, Cause, Const, Items, Marker, Value
from chroma_lint.python.semantics.hashing import as_key
from chroma_lint.python.semantics.language import Python

UNORDERED, VIEW = Marker("UNORDERED"), Marker("VIEW")
SETS = ("set", "frozenset", "keys")


def make(py: Python, kind: str, items: Items) -> Seq:
    return Seq(kind, _distinct(_hashed(py, items)) if kind in SETS else items)


def as_it_is_now(py: Python, sequence: Seq) -> Seq:
    """A view shows what its dict holds by now."""
    found = py.it.apply(sequence.slots[VIEW]) if VIEW in dict.keys(sequence.slots) else sequence
    return found if isinstance(found, Seq) else sequence


def like(source: Value, made: Seq) -> Seq:
    """A sequence that is made from a set or from a directory's listing has no more of an order than that."""
    if isinstance(source, Seq) and _is_unordered(source):
        made.slots[UNORDERED] = NONE
    return made


def _is_unordered(sequence: Seq) -> bool:
    return sequence.kind in ("set", "frozenset") or UNORDERED in dict.keys(sequence.slots)


def picked(py: Python, sequence: Seq, element: Value) -> Value:
    """The element at some place, or else any other, if the order may be another in a real run."""
    if len(sequence.items.known) < 2 or not _is_unordered(sequence) or element is MISSING:
        return element
    doubt = Cause("a set or a directory is listed in no fixed order", py.it.place())
    return join_paths([(element, None), *((each, doubt) for each in sequence.items.known)], None, doubt.place)


def use_up(py: Python, sequence: Seq) -> Items:
    """All its elements. An iterator has none left afterwards."""
    items = as_it_is_now(py, sequence).items
    if sequence.kind == "iterator" and items.known:
        sequence.replace(py.it, Items((), items.rest))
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
