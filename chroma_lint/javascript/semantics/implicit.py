"""The project's code that runs although no call names it, where a model doesn't say exactly what is asked of a value.

Whoever prints, compares or converts an object may run its getters, its conversions and a proxy's traps. Each of those
that can get to a wanted target, or that may change something, is tried on a path that may not exist.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq, Table, contents
from chroma_lint.engine.exceptions import shielded
from chroma_lint.engine.flow import fork
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.values import Arguments, Cause, Const, Function, Native, Obj, Unknown, Value, options
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PROTO,
    SYMBOLS,
    TRAITS,
    Accessor,
    BoundFunction,
    Class,
    Intrinsic,
    Key,
    Object,
    Proxy,
    Symbol,
    Traits,
    is_function,
)
from chroma_lint.javascript.syntax.invented import is_private_key


class Use(NamedTuple):
    """What is done to a value, and to all that it holds."""

    verb: str
    methods: frozenset[Key]
    """A symbol may go by its description."""
    reads_properties: bool = False
    """It runs the getters of the enumerable ones."""
    named: Collection[Key] = ()
    """It runs these getters too, wherever they are defined."""
    depth: float = math.inf


_CONVERSIONS = frozenset({"toString", "valueOf", "toLocaleString", "Symbol.toPrimitive", "Symbol.toStringTag"})
_DISPLAYS = _CONVERSIONS | {"toJSON", "inspect", "nodejs.util.inspect.custom"}
_ITERATORS = frozenset({"Symbol.iterator", "Symbol.asyncIterator"})
_PATTERNS = frozenset(f"Symbol.{name}" for name in ("match", "matchAll", "replace", "search", "split"))
CONVERTED = Use("converted", _CONVERSIONS | _PATTERNS, depth=1)
LOGGED = Use("printed", _DISPLAYS, named=("name", "message", "stack"), depth=3)
SERIALISED = Use("serialised", _DISPLAYS, reads_properties=True)
COMPARED = Use("compared", _DISPLAYS | _ITERATORS | {"asymmetricMatch"}, True, ("length", "size"))
CONSUMED = Use("read", _DISPLAYS | _ITERATORS, True, ("length",), depth=3)
_UNNAMED = ("toString", "valueOf", "toJSON", SYMBOLS["toPrimitive"])
_READING_TRAPS = ("get", "has", "ownKeys", "getOwnPropertyDescriptor", "getPrototypeOf")
_WORK_PER_OBJECT = 4


def may_use(js: JavaScript, values: Iterable[Value], use: Use) -> None:
    pending, seen = [(value, 0) for value in values], set[Value]()
    reason = f"it may run where its object is {use.verb}"
    for value, depth in pending:  # which grows
        for each in options(value):
            if each in seen or depth > use.depth or type(each) is Const:
                continue
            seen.add(each)
            js.it.heap.work += _WORK_PER_OBJECT
            results = [result for hook in _hooks(js, each, use) for result in may_run(js, hook, each, reason)]
            if isinstance(each, Proxy):
                results += may_trap(js, each, *_READING_TRAPS)
            pending += ((inner, depth + 1) for inner in (*results, *_data(each)))


def _data(value: Value) -> list[Value]:
    if isinstance(value, Proxy):
        return [value.target]
    if type(value) is not Object:
        return contents(value) if isinstance(value, (Seq, Table)) else []
    shown = (held for key, held in dict.items(value.slots) if not (type(key) is str and is_private_key(key)))
    return [held for held in shown if type(held) is not Function]


def _hooks(js: JavaScript, value: Value, use: Use) -> Iterator[Value]:
    if type(value) is Generator and use.methods >= _ITERATORS:
        yield BoundFunction(js.realm.prototype_slots("Iterator")["toArray"], value)
    if not isinstance(value, (Object, Seq)) or isinstance(value, Intrinsic):
        return
    parent = value.slots.get(PROTO) if isinstance(value, Seq) else None
    for holder in (value, *((parent, *parent.inherits_from()) if isinstance(parent, Obj) else value.inherits_from())):
        traits = dict.get(holder.slots, TRAITS)
        hidden = traits.hidden if isinstance(traits, Traits) else ()
        for key, stored in [] if type(holder) is Intrinsic else list(dict.items(holder.slots)):
            name = key.description if isinstance(key, Symbol) else key
            is_read = name in use.named or (use.reads_properties and key not in hidden)
            for each in options(stored):
                if type(each) is Accessor and (is_read or name in use.methods):
                    yield each.getter
                elif name in use.methods:
                    yield each


def may_trap(js: JavaScript, proxy: Value, *names: str) -> list[Value]:
    """For what is done straight to a proxy's target."""
    if not isinstance(proxy, Proxy):
        return []
    traps = [(js.get(proxy.handler, name), f"a proxy's {name} trap may run") for name in names]
    return [each for trap, why in traps for each in may_run(js, trap, proxy.handler, why, proxy.target)]


def changing_hooks(values: Iterable[Value]) -> list[Value]:
    """The conversions, traps and own getters that may change something, and the objects that have one."""
    found: list[tuple[Object, list[Value]]] = []
    for value in values:
        if type(value) is Proxy:
            handlers = (each for each in options(value.handler) if isinstance(each, Object))
            traps = (trap for each in handlers for trap in dict.values(each.slots))
            if hooks := [each for each in traps if may_change_state(each)]:
                found.append((value, hooks))
        elif type(value) is Object and not dict.__contains__(value.slots, "constructor"):
            held = [dict.get(holder.slots, name) for holder in (value, *value.inherits_from()) for name in _UNNAMED]
            held += [each.getter for each in dict.values(value.slots) if type(each) is Accessor]
            if hooks := [each for each in held if each is not None and may_change_state(each)]:
                found.append((value, hooks))
    found.sort(key=lambda pair: (pair[0].born, repr(list(dict.keys(pair[0].slots)))))  # so that results repeat
    return [each for value, hooks in found for each in (value, *hooks)]


def may_change_state(function: Value) -> bool:
    if isinstance(function, BoundFunction):
        return any(map(may_change_state, options(function.function)))
    return type(function) is Function and not function.closure.module.is_model and _writes_or_calls(function.node)


@lru_cache(maxsize=4096)
def _writes_or_calls(function: ir.Function) -> bool:
    nodes = nodes_among(function.body.statements())
    targets = (node.target for node in nodes if isinstance(node, (ir.Assign, ir.Bind, ir.Delete)))
    writes = any(type(target) is not ir.Name or target.binding != "local" for target in targets)
    return writes or any(type(node) is ir.Call for node in nodes)


def may_run(js: JavaScript, function: Value, this: Value, reason: str, *first: Value) -> list[Value]:
    """Gives what it may return. Its other arguments are unknown."""
    it, results = js.it, list[Value]()
    own = [each for each in options(function) if is_function(each) and not isinstance(each, (Native, Class))]
    if own and not any(leads_to(each, it.wanted) for each in (*own, this, *first)):
        own = list(filter(may_change_state, own))
    if not own:
        return results
    cause = Cause(reason, it.place())
    made_up = Unknown(Cause("the caller chooses this argument", cause.place), doubtful=True)

    def call(callee: Value) -> None:
        results.append(it.call(callee, Arguments(list(first), more_positional=made_up, receiver=this)))
        it.language.exhaust(results[-1])

    def attempt(callee: Value) -> None:
        shielded(it, partial(call, callee))

    for callee in own:
        if (running := (callee.identity(), this.identity())) not in it.entry.called_back:
            it.entry.called_back.add(running)
            try:
                fork(it, [partial(attempt, callee), lambda: None], cause)
            finally:
                it.entry.called_back.discard(running)
    return results
