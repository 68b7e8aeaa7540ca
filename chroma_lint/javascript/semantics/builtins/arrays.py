"""Arrays and iterators, apart from the methods that call back, which are written in source."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine import libraries, strings
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.joins import MAX_KNOWN_ITEMS, concatenate, fresh, is_number, join
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    TRUE,
    Arguments,
    Cause,
    Const,
    Items,
    Unknown,
    Value,
    boolean,
    integer,
)
from chroma_lint.javascript.semantics import comparisons, implicit, iteration, properties, refusals
from chroma_lint.javascript.semantics.builtins.support import on_this, whole
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    External,
    Model,
    Proxy,
    argument,
    arguments_from,
    is_nullish,
    is_undefined,
    kind_of,
    this_of,
)


def _shuffled(items: Items, *more: Value) -> Items:
    """Any number of the elements, in any order."""
    elements = [*items.all(), *more]
    return Items((), join(elements) if elements else None)


def _positions(arguments: Arguments, *defaults: int) -> list[int] | None:
    given = [argument(arguments, index) for index in range(len(defaults))]
    known = [
        whole(value.value, default) for value, default in zip(given, defaults, strict=True) if isinstance(value, Const)
    ]
    return known if len(known) == len(defaults) else None


def _make(js: JavaScript, arguments: Arguments) -> Value:
    first = argument(arguments, 0)
    if len(arguments.positional) != 1 or not (is_number(first) or isinstance(first, Unknown)):
        return Seq("array", arguments_from(arguments, 0))
    size = integer(first)
    return (
        js.array(*[UNDEFINED] * size)
        if size is not None and size <= MAX_KNOWN_ITEMS
        else Seq("array", Items((), UNDEFINED))
    )


def _is_array(js: JavaScript, value: Value) -> Value:
    if isinstance(value, Proxy):
        return lift(js.it, lambda target: _is_array(js, target), value.target)
    if isinstance(value, (Unknown, External)) and not kind_of(value):
        return either(js.data(value))
    return boolean(isinstance(value, Seq) and value.kind == "array")


def _push(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    array.extend(js.it, arguments_from(arguments, 0))
    return properties.own(js, array, "length")


def _unshift(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    array.replace(js.it, concatenate(arguments_from(arguments, 0), array.items))
    return properties.own(js, array, "length")


def _pop(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    known, rest = array.items.known, array.items.rest
    last = [*known[-1:], *([] if rest is None else [rest])]
    array.replace(js.it, Items(known[:-1], None if rest is None else join(last)))
    return fresh(join(last if known else [*last, UNDEFINED])) if rest is not None or not known else known[-1]


def _shift(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    first = properties.read(js, array, "0", array) if array.kind == "array" else array.at(0)
    array.replace(js.it, Items(array.items.known[1:], array.items.rest))
    return UNDEFINED if first is MISSING else first


def _slice(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    items, bounds = array.items, _positions(arguments, 0, 2**53)
    if bounds is None or (items.rest is not None and min(bounds) < 0):
        return Seq("array", _shuffled(items))
    return Seq("array", Items(items.known[bounds[0] : bounds[1]], items.rest if bounds[1] > len(items.known) else None))


def _splice(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    items, added, bounds = array.items, arguments_from(arguments, 2), _positions(arguments, 0, 2**53)
    if bounds is None or items.rest is not None or added.rest is not None:
        array.replace(js.it, _shuffled(items, *added.all()))
        return Seq("array", _shuffled(items))
    start = len(items.known[: bounds[0]])
    end = start + max(bounds[1], 0)
    array.replace(js.it, Items((*items.known[:start], *added.known, *items.known[end:])))
    return js.array(*items.known[start:end])


def _reverse(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    array.replace(js.it, Items(array.items.known[::-1]) if array.items.rest is None else _shuffled(array.items))
    return array


def _fill(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    items, value = array.items, argument(arguments, 0)
    if len(arguments.positional) > 1:
        array.replace(
            js.it, Items(tuple(join([old, value]) for old in items.known), items.rest and join([items.rest, value]))
        )
    else:
        array.replace(js.it, Items((value,) * len(items.known), items.rest and value))
    return array


def _sort(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    """An insertion sort, until an order isn't known."""
    it, items, compare = js.it, array.items, argument(arguments, 0)

    def is_after(one: Value, other: Value) -> bool | None:
        pair = (
            (it.to_text(one), it.to_text(other)) if is_undefined(compare) else (js.apply(compare, one, other), Const(0))
        )
        return it.truth(js.operate(">", pair))

    ordered: list[Value] = []
    for value in items.all():
        position, after = len(ordered), None
        while position and (after := is_after(ordered[position - 1], value)):
            position -= 1
        if (ordered and after is None) or items.rest is not None:
            anything = _shuffled(items).rest or UNDEFINED
            array.replace(it, Items(tuple(fresh(anything) for _ in items.known), items.rest and anything))
            return array
        ordered.insert(position, value)
    array.replace(it, Items(tuple(ordered)))
    return array


def _join(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    it, given, items = js.it, argument(arguments, 0), array.items
    if array in items.known:
        return js.data()
    separator = Const(",") if is_undefined(given) else it.to_text(given)
    texts = [
        it.each(value, lambda option: Const("") if is_nullish(option) else js.to_text(option)) for value in items.known
    ]
    pieces = [piece for text in texts for piece in (separator, text)][1:]
    implicit.may_use(js, [] if items.rest is None else [items.rest], implicit.CONVERTED)
    return strings.concatenate(it, [*pieces, *([] if items.rest is None else [js.data(items.rest, plain=True)])])


def includes(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    it, items = js.it, array.items

    def holds(wanted: Value) -> Value:
        if isinstance(wanted, Const) and all(isinstance(each, Const) for each in items.known) and items.rest is None:
            found = wanted.identity() in [each.identity() for each in items.known]
            js.process.note_comparison(wanted, list(items.known), equal=found)
            return Const(found, it.influence_on(wanted))
        answers = [it.truth(comparisons.identical(js, wanted, each)) for each in items.all()]
        if True in answers[: len(items.known)] or all(answer is False for answer in answers):
            return boolean(True in answers)
        narrows = isinstance(wanted, Unknown) and all(isinstance(each, Const) for each in items.all())
        return either(
            wanted,
            *items.all(),
            if_true=((wanted, join(items.all())),) if narrows and isinstance(wanted, Unknown) else (),
        )

    return lift(it, holds, argument(arguments, 0))


def _at(js: JavaScript, array: Seq, arguments: Arguments) -> Value:
    index = integer(argument(arguments, 0))
    found = array.at(index)
    is_sure = index is not None and -len(array.items.known) <= index < len(array.items.known)
    return found if is_sure else UNDEFINED if found is MISSING else join([found, UNDEFINED])


def _values(js: JavaScript, arguments: Arguments) -> Value:
    return Seq("iterator", js.it.iterate(this_of(arguments)))


def _next(js: JavaScript, iterator: Seq | Generator, arguments: Arguments) -> Value:
    sent = callbacks_in(js.it, arguments.values())
    libraries.may_call(js.it, sent, Cause("it is sent into a generator, which may call it", js.it.place()))
    buffer = iteration.remaining(js, iterator) if isinstance(iterator, Generator) else iterator
    items = buffer.items
    is_done = FALSE if items.known else TRUE if items.rest is None else either(items.rest)
    value = _shift(js, buffer, arguments)
    if is_done is not FALSE and isinstance(iterator, Generator):
        value = join([value, js.it.unknown("a generator returns it", doubtful=True, lost=True)])
    elif is_done is not FALSE:
        value = join([value, UNDEFINED], Cause("the iterator may be at its end", js.it.place()))
    return js.object({"value": value, "done": is_done})


def _return(js: JavaScript, iterator: Seq | Generator, arguments: Arguments) -> Value:
    (iteration.remaining(js, iterator) if isinstance(iterator, Generator) else iterator).replace(js.it, Items())
    return js.object({"value": argument(arguments, 0), "done": TRUE})


def _through_proxies(action: Callable[[JavaScript, Seq, Arguments], Value], *, changes: bool) -> Model:
    def act(js: JavaScript, this: Value, arguments: Arguments) -> Value:
        implicit.may_trap(js, this, "get", "set", "deleteProperty")
        array = this.target if isinstance(this, Proxy) else this
        if not isinstance(array, Seq):
            return js.data(array)
        if changes and refusals.may_refuse(js, array, "length", "delete"):
            js.it.may_raise(js.error("TypeError", refusals.REASON))
        return action(js, array, arguments)

    return on_this(act)


_ONLY_READ = ("at", "includes", "join", "slice")
_METHODS = {
    "at": _at,
    "fill": _fill,
    "includes": includes,
    "join": _join,
    "pop": _pop,
    "push": _push,
    "reverse": _reverse,
    "shift": _shift,
    "slice": _slice,
    "sort": _sort,
    "splice": _splice,
    "unshift": _unshift,
}
FUNCTIONS: dict[str, Model] = {
    "Array": _make,
    "Array.isArray": lambda js, arguments: lift(js.it, lambda value: _is_array(js, value), argument(arguments, 0)),
    "Array.of": lambda js, arguments: Seq("array", arguments_from(arguments, 0)),
    **{
        f"Array.prototype.{name}": _through_proxies(action, changes=name not in _ONLY_READ)
        for name, action in _METHODS.items()
    },
    "Array.prototype.values": _values,
    "Array.prototype.@iterator": _values,
    "Iterator.prototype.return": on_this(_return, (Seq, Generator)),
    "Iterator.prototype.next": on_this(_next, (Seq, Generator)),
    "Iterator.prototype.toArray": lambda js, arguments: Seq("array", js.it.iterate(this_of(arguments))),
    "Iterator.prototype.@iterator": lambda js, arguments: this_of(arguments),
    "Iterator.prototype.@asyncIterator": lambda js, arguments: this_of(arguments),
}
