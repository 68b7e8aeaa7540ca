"""What `for...of` and a spread see. A generator runs to its end at once; see `overtaking`."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.joins import MAX_KNOWN_ITEMS, concatenate, join
from chroma_lint.engine.libraries import note_use
from chroma_lint.engine.values import MISSING, Const, Function, Items, Unknown, Value, options, string
from chroma_lint.javascript.semantics import errors, implicit, properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import PAYLOAD, PROTO, SYMBOLS, Modelled, Object, Proxy, is_nullish

_MAX_STEPS = 100


def generator_behind(js: JavaScript, value: Value) -> Value:
    """The generator of an object whose iterator is one, or else the value itself."""
    found = (properties.get(js, value, SYMBOLS[name]) for name in ("iterator", "asyncIterator"))
    methods = [method for method in found if not is_nullish(method)] if type(value) is Object else []
    # Between two, it is for `iterate` to choose.
    if len(methods) == 1 and isinstance(methods[0], Function) and methods[0].node.is_generator:
        return js.apply(methods[0], this=value)
    return value


def iterate(js: JavaScript, value: Value) -> Items:
    it = js.it
    note_use(it, value, "[Symbol.iterator]")
    if isinstance(value, Seq) and not _has_own_iterator(js, value):
        given = value.items
        if value.kind == "iterator" and given.known and type(it.frame.statement) is not ir.ForEach:
            value.replace(it, Items((), join(given.all())))  # A pattern leaves the rest. A loop takes them one by one.
        return given
    if isinstance(value, Generator):
        # Whoever stops early closes it.
        given = (buffer := remaining(js, value)).items
        buffer.replace(it, Items())
        return given
    if isinstance(value, Modelled) and (items := value.items(js)) is not None:
        return items
    if isinstance(value, Proxy) and isinstance(value.target, Seq):
        implicit.may_trap(js, value, "get")
        return value.target.items
    if isinstance(value, (Object, Seq)):
        methods = [properties.get(js, value, SYMBOLS[name]) for name in ("iterator", "asyncIterator")]
        if not any(map(is_nullish, methods)):
            implicit.may_run(js, methods[1], value, "the loop may be one that awaits")
        for method in methods:
            if not is_nullish(method):
                iterator = js.apply(method, this=value)
                return (
                    _step_through(js, iterator)
                    if any(isinstance(each, Object) for each in options(iterator))
                    else it.iterate(iterator)
                )
    if (text := string(value)) is not None and len(text) <= MAX_KNOWN_ITEMS:
        return Items(tuple(map(Const, text)))
    if is_nullish(value):
        value = errors.type_error(js, value, "what is iterated isn't defined")
    return Items((), js.data(value))


def _has_own_iterator(js: JavaScript, array: Seq) -> bool:
    """The iterator itself gets at the elements."""
    if PROTO not in array.slots and SYMBOLS["iterator"] not in array.slots:
        return False
    method = properties.get(js, array, SYMBOLS["iterator"])
    return type(method) is Function and not any(frame.function is method for frame in js.it.frames())


def remaining(js: JavaScript, generator: Generator) -> Seq:
    """What a generator has still to give."""
    earlier = [option.items for option in options(generator.slots.get(PAYLOAD, js.array())) if isinstance(option, Seq)]
    items = earlier[0] if len(earlier) == 1 else Items((), join(each for items in earlier for each in items.all()))
    stops = options(generator.slots.get(generator.position, MISSING))
    items = concatenate(items if items.rest is not MISSING else Items(), _drain(js, generator))
    if skipped := next((stop for stop in stops if type(stop) is Unknown), None):  # It may have taken any of them.
        items = Items((), join([*items.all(), skipped.derived()], skipped.doubt))
    buffer = Seq("iterator", items)
    js.it.heap.write(generator, PAYLOAD, buffer)
    return buffer


def _drain(js: JavaScript, generator: Generator) -> Items:
    overtaking, function = js.jobs.overtaking, generator.function
    work = overtaking.work(partial(generator.drain, js.it), reach_of(generator), f"{function.node.name}()")
    with overtaking.watching(work, [function, *generator.scope.slots.values()]):
        if work is not None:
            work.start_reading()
        return generator.drain(js.it)


def _step_through(js: JavaScript, iterator: Value) -> Items:
    found: list[Value] = []
    for _ in range(_MAX_STEPS):
        step = js.wait(js.apply(js.get(iterator, "next"), this=iterator))
        is_done = js.it.truth(js.get(step, "done"))
        if is_done:
            return Items(tuple(found))
        if not found:
            implicit.may_run(js, js.get(iterator, "return"), iterator, "a loop that ends early closes its iterator")
        if is_done is None:
            break
        found.append(js.get(step, "value"))
    else:
        later = js.it.give_up(f"an iterator takes more than {_MAX_STEPS} steps", reach_of(iterator))
        return Items(tuple(found), later)
    return Items(tuple(found), join([js.get(step, "value"), js.it.unknown("an iterator gives it")]))
