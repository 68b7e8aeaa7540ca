"""What code may get to through a mocked module. Its footprint only shows what the real module leads to.

A function in a test shares its footprint with the whole group around it, so here it goes by the variables that it uses.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.source import names
from chroma_lint.engine.values import Function, Link, Scope, Value
from chroma_lint.javascript.libraries.automatic_mocks import Automatic
from chroma_lint.javascript.libraries.mock_functions import Mock, is_call_log
from chroma_lint.javascript.semantics.objects import Intrinsic, held_by
from chroma_lint.javascript.syntax.invented import DYNAMIC_IMPORT

_MAY_LOAD = names(f"require {DYNAMIC_IMPORT} requireActual importActual requireMock importMock eval Function")


class _Body(NamedTuple):
    variables: frozenset[str]
    may_load: bool
    last_line: int


def targets_behind(it: Interpreter, stand_ins: Iterable[Value]) -> int:
    targets, pending, seen = 0, list(stand_ins), set[Value]()
    for value in pending:  # which grows
        if value in seen or type(value) is Intrinsic:
            continue
        seen.add(value)
        if isinstance(value, Mock):
            pending += [held for key, held in dict.items(value.slots) if not is_call_log(key)]
            pending += [value.first, *(value.made.values() if isinstance(value, Automatic) else ())]
        elif type(value) is not Function:
            pending += held_by(value)
        elif it.language.is_test_code(value.closure.module.path):
            targets |= _own_targets(it, value)
            pending += (held for _, held in _captured(value))
        else:
            targets |= reach_of(value)
    return targets


def _own_targets(it: Interpreter, function: Function) -> int:
    function.note_text()
    body, path, reach = _body_of(function.node), function.closure.module.path, it.reach
    targets = function.targets if body.may_load else reach.between(path, function.node.line, body.last_line)
    for name, held in _captured(function):
        targets |= reach.behind(path, name).targets if type(held) is Link else 0
    changes_process = "process" in body.variables and reach.footprint(path, function.node.line).traits & Trait.LASTS
    return targets | (it.entry.targets if changes_process else 0)


def _captured(function: Function) -> Iterator[tuple[str, Value]]:
    for name in _body_of(function.node).variables:
        scope: Scope | None = function.closure
        while scope is not None and not dict.__contains__(scope.slots, name):
            scope = scope.parent
        if scope is not None:
            yield name, dict.__getitem__(scope.slots, name)


@lru_cache(maxsize=4096)
def _body_of(function: ir.Function) -> _Body:
    nodes: list[ir.Node] = [function]
    for node in nodes:  # which grows
        nodes += node.body.statements() if isinstance(node, ir.Function) else ir.children(node)
    variables = frozenset(node.name for node in nodes if isinstance(node, ir.Name))
    may_load = any(node.name in _MAY_LOAD for node in nodes if isinstance(node, (ir.Name, ir.Attribute)))
    return _Body(variables, may_load, max(node.line for node in nodes))
