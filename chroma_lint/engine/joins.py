"""Joining values where paths meet. Every widening here errs towards more possibilities."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, KeysView, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from chroma_lint.engine.values import (
    MISSING,
    Cause,
    Choice,
    Const,
    Items,
    Marker,
    Text,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.leftovers import Leftover

MAX_NUMBERS = 6
MAX_STRINGS = 24
MAX_OPTIONS = 96
MAX_KNOWN_ITEMS = 1000
_FEW_LEFTOVERS = 4
NOWHERE = Place("", 0)


def join(values: Iterable[Value], doubt: Cause | None = None, place: Place | None = None) -> Value:
    """One value that covers all of them. `doubt` and `place` describe the condition that picks one."""
    given = values if type(values) is list else list(values)
    if not given:
        return MISSING
    first = given[0]
    if given.count(first) == len(given):
        return first
    if type(first) is Items:
        return join_items([value for value in given if isinstance(value, Items)], doubt, place)
    flat: list[Value] = []
    has_unsure = False
    for value in given:
        if type(value) is Choice:
            doubt, place = doubt or value.doubt, place or value.place
            flat += value.options
            has_unsure = has_unsure or value.unsure is not None
        else:
            flat.append(value)
    distinct: dict[Hashable, Value] = {}
    unknown: Unknown | None = None
    for option in flat:
        if type(option) is Const:
            distinct.setdefault((type(option.value), option.value), option)
        elif type(option) is Unknown:
            unknown = option if unknown is None else _join_unknowns(unknown, option)
        else:
            distinct.setdefault(option.identity(), option)
    found = [*distinct.values()] if unknown is None else [*distinct.values(), unknown]
    if len(found) > MAX_NUMBERS:
        found = _widen(found, place or NOWHERE)
    if len(found) == 1 and not has_unsure:
        return found[0]
    choice = Choice(tuple(found), doubt, place)
    if has_unsure:
        note_unsure(choice, [(value, None) for value in given])
    return choice if len(found) > 1 or choice.unsure else found[0]


def kind_of(option: Value) -> Hashable:
    """The same before and after a join, which makes one unknown of many."""
    return Unknown if type(option) is Unknown else option.identity()


def note_unsure(joined: Choice, given: Iterable[tuple[Value, Cause | None]]) -> None:
    """Takes the values that were joined, each with the doubt about its path."""
    sure: set[Hashable] = set()
    unsure: dict[Hashable, Cause] = {}
    for value, path_doubt in given:
        known = (value.unsure if type(value) is Choice else None) or {}
        for kind in map(kind_of, value.options if type(value) is Choice else (value,)):
            if (doubt := path_doubt or known.get(kind)) is None:
                sure.add(kind)
            else:
                unsure.setdefault(kind, doubt)
    joined.unsure = {kind: doubt for kind, doubt in unsure.items() if kind not in sure} or None


def with_unsure_rest(joined: Items, given: Iterable[tuple[Value, Cause | None]]) -> Items:
    """The join of sequences, marked if only paths that may not exist have more than its known elements."""
    assert joined.rest is not None
    rest = Choice(options(joined.rest), getattr(joined.rest, "doubt", None))
    tails = [(items.all()[len(joined.known) :], doubt) for items, doubt in given if type(items) is Items]
    note_unsure(rest, [(element, doubt) for tail, doubt in tails for element in tail])
    return Items(joined.known, rest) if rest.unsure else joined


def join_paths(given: Sequence[tuple[Value, Cause | None]], doubt: Cause | None, place: Place | None) -> Value:
    """Like `join`, for values that each come with the doubt about their own path."""
    values = [value for value, _ in given]
    joined = join(values, doubt, place)
    if type(joined) is Choice and joined not in values and any(path_doubt for _, path_doubt in given):
        note_unsure(joined, given)
    return joined


def doubt_if(subject: Value, narrowed: Value) -> Cause | None:
    """Why the subject may never be what it is narrowed to."""
    if type(subject) is not Choice or subject.unsure is None:
        return None
    doubts = [subject.unsure.get(kind_of(option)) for option in options(narrowed)]
    return doubts[0] if all(doubts) else None


def _join_unknowns(one: Unknown, other: Unknown) -> Unknown:
    if one is other:
        return one
    worse = other if (other.lost, other.doubt is not None) > (one.lost, one.doubt is not None) else one
    joined = Unknown(
        worse.cause,
        doubtful=one.doubt is not None or other.doubt is not None,
        lost=worse.lost,
        truth=one.truth if one.truth == other.truth else None,
        keeper=one.keeper.joined(other.keeper) if one.keeper and other.keeper else one.keeper or other.keeper,
    )
    joined.leftovers = _all_leftovers(one.leftovers, other.leftovers)
    joined.originals = one.originals
    joined.add_originals(other.originals)
    if one.fields is other.fields:
        joined.fields = one.fields
    return joined


def _all_leftovers(one: frozenset[Leftover], other: frozenset[Leftover]) -> frozenset[Leftover]:
    """One stands for those that it has met."""
    if other is one or other <= one:
        return one
    both = one | other
    return both.difference(*(each.met for each in both)) if len(both) > _FEW_LEFTOVERS else both


def is_blurred(value: Value) -> bool:
    """Whether the analysis has given up on what it may be."""
    if type(value) is Items:
        return not value.known and value.rest is not None and is_blurred(value.rest)
    for each in options(value):  # noqa: SIM110 (a generator takes twice as long)
        if type(each) is Unknown and each.doubt is not None:
            return True
    return False


def objects_in(value: Value) -> KeysView[Value]:
    """The objects and functions that a slot with this value may hold. What a library's object keeps stands for it."""
    found: dict[Value, None] = {}
    for option in options(value):
        if type(option) is Items:
            found.update((each, None) for element in option.all() for each in objects_in(element))
        elif type(option) is Unknown:
            if option.keeper is not None and dict.__len__(option.keeper.slots):
                found[option.keeper] = None
        elif not isinstance(option, (Const, Text, Marker)):
            found[option] = None
    return found.keys()


def left_by_skips(value: Value) -> list[Unknown]:
    """The unknowns with leftovers that it is, or has for elements. A join of one with what was there doesn't count."""
    return [
        each for each in (value.all() if type(value) is Items else (value,)) if type(each) is Unknown and each.leftovers
    ]


def is_number(value: Value) -> bool:
    return type(value) is Const and type(value.value) in (int, float)


def _is_string(value: Value) -> bool:
    return type(value) is Text or (type(value) is Const and type(value.value) is str)


def _widen(found: list[Value], place: Place) -> list[Value]:
    cause = Cause("it has too many possible values", place)
    if sum(map(is_number, found)) > MAX_NUMBERS:
        found = [value for value in found if not is_number(value)]
        if not any(type(value) is Unknown for value in found):
            found.append(Unknown(cause))
    strings = [value for value in found if _is_string(value)]
    if len(strings) > MAX_STRINGS:
        starts = [each.prefix if isinstance(each, Text) else string(each) or "" for each in strings]
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*starts, strict=False))
        prefix = "".join(letters[0] for letters in shared)
        hole = Unknown(cause)
        found = [*(value for value in found if not _is_string(value)), Text((prefix, hole)) if prefix else hole]
    if len(found) > MAX_OPTIONS:
        return [Unknown(cause, doubtful=True, lost=True)]
    return found


def join_items(all_items: Sequence[Items], doubt: Cause | None = None, place: Place | None = None) -> Items:
    shared = min(len(items.known) for items in all_items)
    columns = zip(*[items.known for items in all_items], strict=False)
    known = tuple([each[0] if each.count(each[0]) == len(each) else join(each, doubt, place) for each in columns])
    rest = [value for items in all_items for value in items.all()[shared:]]
    return Items(known, join(rest, doubt, place) if rest else None)


def bounded(items: Items) -> Items:
    if len(items.known) <= MAX_KNOWN_ITEMS:
        return items
    return Items(items.known[:MAX_KNOWN_ITEMS], join(items.all()[MAX_KNOWN_ITEMS:]))


def concatenate(first: Items, second: Items) -> Items:
    if first.rest is None:
        return bounded(Items(first.known + second.known, second.rest))
    return Items(first.known, join([first.rest, *second.all()]))


def fresh(value: Value) -> Value:
    """A copy of a value that stands for many, so that narrowing one of them says nothing of the others."""
    if type(value) is Unknown:
        return value.derived(value.truth)
    if type(value) is Choice:
        copied = Choice(tuple(map(fresh, value.options)), value.doubt, value.place)
        copied.unsure = value.unsure
        return copied
    return value


def may_be_missing(value: Value) -> bool:
    if not value.is_open:
        return value is MISSING
    value = current(value)
    return value is MISSING or (type(value) is Choice and MISSING in value.options)


def or_else(value: Value, fallback: Callable[[], Value]) -> Value:
    """The value, with `fallback()` in place of its absence."""
    if not value.is_open:
        return fallback() if value is MISSING else value
    value = current(value)
    if value is MISSING:
        return fallback()
    if type(value) is Choice and MISSING in value.options:
        return join(
            [*(option for option in value.options if option is not MISSING), fallback()], value.doubt, value.place
        )
    return value


def or_default(value: Value, default: Value) -> Value:
    return or_else(value, lambda: default)


def present(value: Value) -> Value:
    """The value on the paths where it exists."""
    value = current(value)
    if type(value) is Choice and MISSING in value.options:
        return join([option for option in value.options if option is not MISSING], value.doubt, value.place)
    return value
