"""A decorator that isn't modelled keeps the function and passes calls on to it. Its name may say what else it does."""

from __future__ import annotations

import re

from chroma_lint.engine import ir, libraries
from chroma_lint.engine.containers import Table, contents
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.journal import FILE, journal
from chroma_lint.engine.keepers import ANYTHING, OF_A_DECORATOR, PARALLEL, PASSES_CALLS_ON, Keeper, keep, kept
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.values import MISSING, Bound, Cause, Function, Unknown, Value
from chroma_lint.python.semantics import singletons
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import KNOWN_FAMILIES, is_standard
from chroma_lint.python.semantics.objects import KEEPER, Class, External, Instance

_CACHES = re.compile(r"cache|memo(?!ry)")
_ENVIRONMENT = frozenset({"environ", "getenv"})
_LISTENS = re.compile(r"receiver|listens_for|hookimpl|atexit|signal")


def decorate(py: Python, decorator: Value, target: Value) -> Value:
    node = py.it.frame.node
    package = _package_behind(py, node)
    if isinstance(decorator, External) and decorator.name not in py.library.functions:
        if is_standard(decorator.name) and not _LISTENS.search(decorator.name):
            return target
        cause = Cause(f"it is handed to {decorator.name}", py.it.place())
        decorator = Unknown(cause, keeper=py.library.registry_of(decorator))
    if not isinstance(decorator, Unknown):
        return py.it.apply(decorator, target)
    if decorator.keeper is not None:
        keep(py.it, decorator.keeper, [target])
    spelt = _last_name(node).lower()
    if isinstance(target, Function) and spelt.endswith("property"):
        return py.it.apply(py.library.value(_property_like(spelt)), target)
    if isinstance(target, Function) and (
        _CACHES.search(spelt) or (_may_inject(decorator) and _gives_a_value(py, target))
    ):
        target = py.it.apply(py.library.value("_caches.perhaps_cached"), target)
    if isinstance(target, Class) and _may_inject(decorator):
        singletons.note_wrapper(py, target)
    if isinstance(target, (Function, Class)):
        conduct = ANYTHING if _may_inject(decorator) or _has_injector(target) else PASSES_CALLS_ON
        own = Keeper(PARALLEL if py.library.models.conducts.get(package) is PARALLEL else conduct)
        own.slots.update({each.identity(): each for each in (target, *_callbacks_of(decorator, target))})
        py.it.heap.write(target, KEEPER, own)
    if _LISTENS.search(decorator.cause.reason):
        libraries.may_call(py.it, [target], Cause("a library may call it when an event occurs", py.it.place()))
    elif _is_a_stranger(py, package) and _may_run_at_once(py, target):
        libraries.may_call(py.it, [target], Cause(f"the decorator {spelt} may call it at once", py.it.place()))
    return target


def _package_behind(py: Python, node: ir.Node) -> str:
    """If the decorator comes straight from one, rather than from an object such as `app`."""
    while isinstance(node, (ir.Call, ir.Attribute)):
        node = node.callee if isinstance(node, ir.Call) else node.target
    root = py.it.evaluate(node) if isinstance(node, ir.Name) else None
    return root.name.partition(".")[0] if isinstance(root, External) else ""


def _is_a_stranger(py: Python, package: str) -> bool:
    return bool(package) and py.library.models.is_unknown(package) and not package.startswith(KNOWN_FAMILIES)


def _may_run_at_once(py: Python, target: Value) -> bool:
    """A function or class of the application that needs no argument, and that no code calls by its name."""
    it, codebase = py.it, py.process.codebase
    function = target.find("__init__") if type(target) is Class else target
    if type(function) is not Function or not libraries.takes_nothing(
        function if function is target else Bound(function, target)
    ):
        return False
    if py.is_test_code(function.closure.module.path) or not leads_to(target, it.wanted & it.reach.sites):
        return False
    name = target.name if type(target) is Class else function.node.name
    caller = next((path for path in codebase.sources("python") if name in codebase.scan(path).calls), None)
    journal.asked.update([(FILE, caller, 0)] if caller else ())
    return caller is None


def _gives_a_value(py: Python, function: Function) -> bool:
    """From nothing but the state around it, or from a variable of the environment or a global that it reads itself."""
    node = function.node
    facts = py.it.reach.facts_around(function.closure.module.path, node.line)
    reads_variable = any(not _ENVIRONMENT.isdisjoint(each.attributes | each.variables) for each in facts)
    named = (dict.get(function.closure.module.slots, name) for each in facts for name in each.variables)
    reads_variable = reads_variable or any(type(each) is Table or _is_of_the_project(py, each) for each in named)
    if node.is_generator or not (reads_variable or all(each.name in ("self", "cls") for each in node.parameters)):
        return False
    function.note_text()
    returns = (each for each in nodes_among(node.body.statements()) if type(each) is ir.Return)
    return any(not isinstance(each.value, ir.Constant) for each in returns)


def _is_of_the_project(py: Python, value: Value | None) -> bool:
    return type(value) is Instance and py.it.language.is_the_projects(value)


def _may_inject(decorator: Unknown) -> bool:
    return isinstance(decorator.keeper, Keeper) and not decorator.keeper.conduct.only_reads


def _has_injector(target: Function | Class) -> bool:
    below = dict.get(target.slots, KEEPER)
    return isinstance(below, Keeper) and below.conduct is ANYTHING


def _callbacks_of(decorator: Unknown, target: Function | Class) -> list[Value]:
    """With those of the decorators below it."""
    below, given = dict.get(target.slots, KEEPER), decorator.attributes().slots.get(OF_A_DECORATOR, MISSING)
    return [*(kept(below) if isinstance(below, Keeper) else ()), *contents(given)]


def _last_name(node: ir.Node) -> str:
    node = node.callee if isinstance(node, ir.Call) else node
    return node.name if isinstance(node, (ir.Name, ir.Attribute)) else ""


def _property_like(name: str) -> str:
    if "class" in name:
        return "_helpers.classproperty"
    return "functools.cached_property" if "cache" in name or "lazy" in name else "builtins.property"
