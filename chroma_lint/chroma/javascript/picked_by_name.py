"""The net for a package without a model that is told which store to use: `connect({ provider: "chroma" })`."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterator, Sequence

from chroma_lint.chroma import client, unmodelled
from chroma_lint.chroma.events import Delegation
from chroma_lint.chroma.javascript.objects import ClientObject
from chroma_lint.chroma.picking import MEMBERS, NAMES, PICKED, PICKS, SCHEMES, is_a_picking_method
from chroma_lint.engine import ir
from chroma_lint.engine.libraries import holding
from chroma_lint.engine.values import Arguments, Unknown, Value, options, string
from chroma_lint.javascript.index.symbols import OF_THE_PROJECT, FileSymbols, Scope, last_name, passed_on
from chroma_lint.javascript.libraries.conducts import is_little_known
from chroma_lint.javascript.libraries.mock_functions import Mock
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import External, Object, base_of
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

_MAX_DEPTH = 4
_OPENS_NO_STORE = re.compile(
    r"(chromadb(-client|-default-embed)?|@chroma-core|@testcontainers/chromadb|@traceloop|chroma(-highlight|-sass)?"
    r"|@lifeomic/chroma-react)([./]|$)|.*(Error|EmbeddingFunction|Translator|Ref|\.imports|\.mock\w*|\.prototype\..*)$"
)
"""Packages that are modelled or have to do with colours, and members that are no clients."""


def is_unmodelled(symbol: str) -> bool:
    """Whether it is a package's, says `chroma`, and may open a store."""
    is_harmless = symbol.startswith(OF_THE_PROJECT) or _OPENS_NO_STORE.match(symbol)
    return not is_harmless and unmodelled.may_open_store(symbol)


def untraced_sites(file: FileSymbols, openers: Collection[str]) -> Iterator[Site]:
    """As `new (await load()).ChromaStore()`. They show only if a run finds a package behind the name."""
    for use in file.uses:
        if isinstance(call := use.node, ir.Call) and (name := last_name(call.callee)) in openers:
            is_traced = bool(file.called(call.callee, use.scope))
            yield from () if is_traced else [Site(Place(file.path, call.line, call.column), PICKED, False, name)]


class Flows:
    """Where the name, or options that hold it, may go. Exports and an object's own properties go by their names."""

    def __init__(self, files: Sequence[FileSymbols]) -> None:
        self._names, self._options = set[Hashable](), set[Hashable]()
        self.add(files)

    def add(self, files: Sequence[FileSymbols]) -> None:
        size = -1
        while size != (size := len(self._names) + len(self._options)):
            for use in (use for file in files for use in file.uses):
                if isinstance(node := use.node, (ir.Assign, ir.Bind)):
                    holder = _holder(node.target, use.scope, is_assigned=True)
                    self._names.update(holder if self._is_name(node.value, use.scope) else ())
                    self._options.update(holder if self._has_name(node.value, use.scope) else ())

    @property
    def exported(self) -> list[str]:
        return [each for each in (*self._names, *self._options) if isinstance(each, str)]

    def _is_name(self, node: ir.Node, scope: Scope) -> bool:
        if isinstance(node, ir.Constant):
            return node.value in NAMES
        if not self._names.isdisjoint(_holder(node, scope)):
            return True
        if isinstance(node, ir.Attribute):
            return node.name in MEMBERS or (bool(PICKS.search(node.name)) and self._has_name(node.target, scope))
        return any(self._is_name(part, scope) for part in passed_on(node))

    def _has_name(self, node: ir.Node, scope: Scope) -> bool:
        if isinstance(node, ir.Constant):
            return str(node.value).startswith(SCHEMES)
        if isinstance(node, ir.Entry):
            is_picking = PICKS.search(str(getattr(node.key, "value", "")))
            return bool(is_picking and self._is_name(node.value, scope)) or self._has_name(node.value, scope)
        if not self._options.isdisjoint(_holder(node, scope)):
            return True
        inner = node.entries if isinstance(node, ir.Mapping) else passed_on(node)
        return any(self._has_name(part, scope) for part in ([node.target] if type(node) is ir.Attribute else inner))

    def sites_in(self, file: FileSymbols) -> Iterator[Site]:
        made: set[Hashable] = set()
        for use in (*file.uses, *file.uses):
            if isinstance(node := use.node, (ir.Assign, ir.Bind)) and _is_foreign(file, node.value, use.scope, made):
                made.update(_holder(node.target, use.scope))
        for use in file.uses:
            if isinstance(call := use.node, ir.Call) and _is_foreign(file, call.callee, use.scope, made):
                spelling, given = last_name(call.callee), [each.value for each in call.arguments]
                is_named = PICKS.search(spelling or "") and any(self._is_name(each, use.scope) for each in given)
                is_method = isinstance(call.callee, ir.Attribute) and is_a_picking_method(call.callee.name)
                if is_named or is_method or any(self._has_name(each, use.scope) for each in given):
                    yield Site(Place(file.path, call.line, call.column), PICKED, spelling=spelling)


def _holder(node: ir.Node, scope: Scope, *, is_assigned: bool = False) -> list[Hashable]:
    """What stands for a variable, an import or a property of `this`."""
    if isinstance(node, ir.Name):
        return [id(scope.variable(node.name)), *([node.name] if is_assigned and scope.parent is None else [])]
    if isinstance(node, ir.Attribute) and last_name(node.target) in ("this", "exports"):
        return [node.name if last_name(node.target) == "exports" else ("this", node.name)]
    if isinstance(node, ir.Attribute) and isinstance(node.target, ir.Call):
        return [node.name] if last_name(node.target.callee) == "require" else []
    return [node.member] if isinstance(node, ir.Import) and node.member else []


def _is_foreign(file: FileSymbols, node: ir.Node, scope: Scope, made: set[Hashable]) -> bool:
    """Whether it comes from such a package, or from an object that one made."""
    while made.isdisjoint(_holder(node, scope)):
        if any(is_little_known(symbol) for symbol in file.of(node, scope) if not symbol.startswith(OF_THE_PROJECT)):
            return not isinstance(node, (ir.Name, ir.Attribute)) or not file.is_guess(node, scope)
        if not isinstance(node, (ir.Attribute, ir.Call)) and getattr(node, "operator", "") != "await":
            return False
        node = next(iter(ir.children(node)))
    return True


def at_untraced_call(js: JavaScript, site: Site, bit: int, callee: Value, arguments: Arguments) -> Value:
    if isinstance(callee, External) and is_unmodelled(callee.name) and not js.library.is_modelled(callee):
        return at_call(js, site, callee, arguments)
    if isinstance(callee, Unknown) and callee.doubt is not None:
        js.it.note_gap(callee.cause, bit)
    return js.it.call(callee, arguments)


def at_call(js: JavaScript, site: Site, callee: Value, arguments: Arguments) -> Value:
    """A bare name picks a store only for a function that is named for one."""
    handed = list(_handed(site.spelling or "", arguments.positional))
    picks = any(PICKS.search(key) and _may_be_name(value) for key, value in handed)
    picks = picks or any((string(value) or "").startswith(SCHEMES) for _, value in handed)
    picks = picks or is_a_picking_method(site.spelling or "")
    opened = None
    if picks and not any(isinstance(base_of(value), ClientObject) for _, value in handed):
        name = callee.name if isinstance(callee, External) else site.spelling or PICKED
        if isinstance(callee, (External, Unknown)):
            opened = unmodelled.note_call(js.process, name)
        elif isinstance(callee, Mock):
            client.note_mock(js.process, name)
    js.process.events.append(Delegation(site.place))
    result = js.it.call(callee, arguments)
    return result if opened is None else holding(js.it, result, opened)


def _may_be_name(value: Value) -> bool:
    is_member = isinstance(value, External) and value.name.rpartition(".")[2] in MEMBERS
    return is_member or string(value) in NAMES or isinstance(value, Unknown)


def _handed(key: str, values: Sequence[Value], depth: int = 0) -> Iterator[tuple[str, Value]]:
    for option in (option for value in values for option in options(value)):
        yield key, option
        if type(option) is Object and depth < _MAX_DEPTH:
            for name, held in option.slots.items():
                yield from _handed(name, [held], depth + 1) if isinstance(name, str) else ()
