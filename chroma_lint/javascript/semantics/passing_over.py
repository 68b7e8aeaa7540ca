"""A call that isn't followed: what it could get to, and what it could write."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from chroma_lint.engine import ir
from chroma_lint.engine.containers import OTHERS, Seq, reach_of
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import Arguments, Function, Items, Link, Scope, Unknown, Value, options
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Accessor, Class, Object, this_of
from chroma_lint.project.unreadable import Unreadable

MAX_CALLEES = 40
"""How many of the functions that a call leads to are looked at, the nearest first."""


@dataclass
class _Accesses:
    assigned_properties: set[str] = field(default_factory=set)
    assigned_variables: set[str] = field(default_factory=set)
    assigns_any_key: bool = False
    reads: set[str] = field(default_factory=set)


@lru_cache(maxsize=4096)
def _accesses(function: ir.Function) -> _Accesses:
    """What a function's own code reads and assigns, without what it calls."""
    accesses, own = _Accesses(), {parameter.name for parameter in function.parameters}
    pending: list[ir.Node] = [function]
    while pending:
        node = pending.pop()
        try:
            pending += node.body.statements() if isinstance(node, ir.Function) else ir.children(node)
        except Unreadable:
            accesses.assigns_any_key = True
        if isinstance(node, ir.Name):
            accesses.reads.add(node.name)
        target = node.target if isinstance(node, (ir.Assign, ir.Bind, ir.Delete)) else None
        if isinstance(target, ir.Name):
            (own if target.binding == "local" else accesses.assigned_variables).add(target.name)
        elif isinstance(target, ir.Attribute):
            accesses.assigned_properties.add(target.name)
        accesses.assigns_any_key = accesses.assigns_any_key or isinstance(target, ir.Index)
    accesses.assigned_variables -= own
    accesses.reads -= own
    return accesses


class Lookahead:
    """Whether a call that names no wanted target has to be followed all the same."""

    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self._summaries: dict[Function, tuple[bool, list[tuple[Scope, str]]]] = {}

    def may_matter(self, function: Function, arguments: Arguments) -> bool:
        if function not in self._summaries:
            self._summaries[function] = self._summarise(function)
        alters_process, variables = self._summaries[function]
        held = (scope.slots.get(name, UNDEFINED) for scope, name in variables)
        values = chain((function, this_of(arguments)), arguments.values(), held)
        return alters_process or any(reach_of(value) & self.js.it.wanted for value in values)

    def _summarise(self, function: Function) -> tuple[bool, list[tuple[Scope, str]]]:
        """Whether it or a function that it leads to alters the process, and the outer variables that they read."""
        pending, variables = [function], dict[tuple[Scope, str], None]()
        for callee in pending:
            if self.js.it.reach.alters_process(callee.closure.module.path, callee.node.line):
                return True, []
            for name in sorted(_accesses(callee.node).reads):
                if (scope := _scope_with(callee.closure, name)) is None:
                    continue
                value = self._linked(scope.slots[name])
                if type(value) is not Function:
                    variables[scope, name] = None
                elif value not in pending and len(pending) < MAX_CALLEES and not value.closure.module.is_model:
                    pending.append(value)
        return False, list(variables)

    def _linked(self, value: Value) -> Value:
        try:
            return value.read() if type(value) is Link else value
        except Raised:
            return UNDEFINED


def _scope_with(scope: Scope | None, name: str) -> Scope | None:
    while scope is not None and name not in scope.slots:
        scope = scope.parent
    return scope


def forget(js: JavaScript, function: Function, arguments: Arguments, unknown: Unknown) -> None:
    """Makes unknown the variables that a call's text assigns, and such properties of the objects that it is handed."""
    it, this, accesses = js.it, this_of(arguments), _accesses(function.node)
    for name in sorted(accesses.assigned_variables):
        if (scope := _scope_with(function.closure, name)) is not None and name != "this":
            it.heap.write(scope, name, join([scope.slots[name], unknown.derived()]))
    for target in (option for value in (this, *arguments.positional) for option in options(value)):
        if type(target) is Seq:
            target.extend(it, Items((), unknown.derived()))
        elif type(target) is Object:
            for name in sorted(accesses.assigned_properties):
                if not any(isinstance(old, Accessor) for old in options(target.slots.get(name, UNDEFINED))):
                    it.heap.write(target, name, join([target.slots.get(name, UNDEFINED), unknown.derived()]))
            if accesses.assigns_any_key or (
                target is this and (arguments.construct or isinstance(function.home, Class))
            ):
                it.heap.write(target, OTHERS, unknown)
