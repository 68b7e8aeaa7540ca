"""The net for a library without a model that is told which store to use: `connect(provider="chroma")`."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from chroma_lint.chroma import client, unmodelled
from chroma_lint.chroma.events import Delegation
from chroma_lint.chroma.names import says_chroma
from chroma_lint.chroma.picking import MEMBERS, NAMES, PICKED, PICKS, SCHEMES, is_a_picking_method, undefined_openers
from chroma_lint.chroma.python.symbols import Symbols, alternatives, last_name
from chroma_lint.chroma.python.unmodelled import is_handed_a_client, opens_nothing
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.containers import Table
from chroma_lint.engine.libraries import holding
from chroma_lint.engine.values import Arguments, Unknown, Value, options, string
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.syntax_trees import syntax_tree
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.registry import models
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import External, unwrap
from chroma_lint.python.syntax import shapes
from chroma_lint.python.syntax.inventory import text_of
from chroma_lint.results import Place

_NAMES_A_STORE = re.compile(r"(?i)provider|backend|store|vector|db")
"""Other files know a variable by such a name, or as a constant."""
_GIVE_A_DEFAULT = ("getenv", "get", "Field", "field")
_MAX_DEPTH = 4


def picking_sites(codebase: Codebase) -> Iterator[Site]:
    """The calls into such libraries that are handed the name, or a variable or an attribute that may hold it."""
    symbols, sources = Symbols(codebase, ()), codebase.sources("python")
    speaking = {path for path in sources if codebase.scan(path).speaks_of("chroma")}
    quoting = {path for path in speaking if codebase.scan(path).texts.has_any(NAMES)}
    own = {path: set(_holders_in(syntax_tree(codebase, path))) for path in quoting}
    shared = set[str]().union(
        *(names for path, names in own.items() if not posixpath.basename(path).startswith("test_"))
    )
    shared = {name for name in shared if name.isupper() or _NAMES_A_STORE.search(name)}
    for path in sources if speaking else ():
        holders = {name for name in shared if name in codebase.scan(path).names} | own.get(path, set())
        if (holders or path in speaking) and (packages := _little_known(codebase, path)):
            yield from _sites_in(symbols, path, packages, holders)


def untraced_sites(codebase: Codebase, described: Collection[str]) -> Iterator[Site]:
    """As `load().ChromaStore()`. They show only if a run finds a library behind the name, or can't get there."""
    symbols, sources = Symbols(codebase, ()), codebase.sources("python")
    openers = undefined_openers(codebase, sources, described)
    for path in (each for each in sources if codebase.scan(each).calls.has_any(openers)):
        untraced = openers - set(_traced_names(symbols, path))
        for call, _ in symbols.nodes(path, untraced):
            if isinstance(call, ir.Call) and (name := last_name(call.callee)) in untraced:
                yield Site(Place(path, call.line, call.column), PICKED, is_call=False, spelling=name)


def _traced_names(symbols: Symbols, path: str) -> Iterator[str]:
    """Those whose origin the file's imports show. A module of the project may have its own from `import *`."""
    codebase, loads = symbols.codebase, symbols.loads
    yield from (name.rpartition(".")[2] for name in codebase.scan(path).dotted if not loads.imported(name, path))
    outline = unit.outline if (unit := codebase.unit(path)) else ()
    for each in (each for part in outline for each in part.facts.imports):
        if not any("*" in codebase.scan(home).names for home in loads.imported(each.module, path)):
            yield each.bound


def _holders_in(tree: ast.AST) -> Iterator[str]:
    """The names that may be bound to the name, or to a dict with it. They err towards too many: a run decides."""
    for name, value in _bindings_in(tree):
        tables = (node for node in ast.walk(value) if isinstance(node, ast.Dict))
        entries = [
            (name, value),
            *(
                (text_of(key) or "", each)
                for table in tables
                for key, each in zip(table.keys, table.values, strict=True)
            ),
        ]
        if any(PICKS.search(key) and _may_give_name(each) for key, each in entries):
            yield name


def _bindings_in(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and node.value is not None:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from ((name, node.value) for name in map(shapes.last_name, targets) if name)
        elif isinstance(node, ast.keyword) and node.arg:
            yield node.arg, node.value
        elif isinstance(node, ast.arguments):
            positional = zip(reversed([*node.posonlyargs, *node.args]), reversed(node.defaults), strict=False)
            named = zip(node.kwonlyargs, node.kw_defaults, strict=True)
            yield from ((parameter.arg, default) for parameter, default in (*positional, *named) if default)


def _may_give_name(value: ast.expr) -> bool:
    pending = [value]
    for node in pending:  # which grows
        if isinstance(node, (ast.BoolOp, ast.IfExp)):
            pending += node.values if isinstance(node, ast.BoolOp) else (node.body, node.orelse)
        elif isinstance(node, ast.Call) and shapes.last_name(node) in _GIVE_A_DEFAULT:
            pending += (*node.args, *(each.value for each in node.keywords))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            pending.append(node.func.value)
    return not NAMES.isdisjoint(map(text_of, pending))


def _little_known(codebase: Codebase, path: str) -> set[str]:
    imported = {name.partition(".")[0] for name in codebase.scan(path).imports} - {""}
    unknown = (name for name in imported - _modelled() if models().is_unknown(name) and not opens_nothing(name))
    loads = codebase.shared(PythonLoads)

    def is_the_projects(package: str) -> bool:
        """A package without an `__init__.py` shows only in its modules."""
        inside = (name for name in codebase.scan(path).imports if name.partition(".")[0] == package)
        return any(loads.module(name, path) for name in (package, *inside))

    return {name for name in unknown if not is_the_projects(name)}


@cache
def _modelled() -> set[str]:
    return {name.partition(".")[0] for name in models().aliases}


def _holds(node: ir.Node, holders: set[str]) -> bool:
    if isinstance(node, ir.Constant):
        return node.value in NAMES or str(node.value).startswith(SCHEMES)
    if isinstance(node, ir.Attribute) and node.name in MEMBERS:
        return True
    if isinstance(node, ir.Mapping):
        return any(_holds_under(getattr(entry.key, "value", None), entry.value, holders) for entry in node.entries)
    if isinstance(node, ir.Call) and last_name(node.callee) in _GIVE_A_DEFAULT:
        given = node.arguments[last_name(node.callee) in _GIVE_A_DEFAULT[:2] :]
        return any(_holds(each.value, holders) for each in given)
    return last_name(node) in holders or any(_holds(each, holders) for each in alternatives(node))


def _holds_under(key: object, value: ir.Node, holders: set[str]) -> bool:
    is_data = isinstance(key, str) and getattr(value, "value", None) in NAMES and not PICKS.search(key)
    return not is_data and _holds(value, holders)


def _sites_in(symbols: Symbols, path: str, packages: set[str], holders: set[str]) -> Iterator[Site]:
    unit = symbols.codebase.unit(path)
    outline = unit.outline if unit else ()
    names = {each.bound for part in outline for each in part.facts.imports if each.module.partition(".")[0] in packages}
    using = [part for part in outline if part.kind != "import" and not names.isdisjoint(part.mentions)]
    names.update(name for part in using if part.kind == "statement" for name in part.defines)
    names.update(name for part in using if part.kind == "method" for name in part.facts.stores)
    handing = (part for part in outline if part.mentions & holders or any(map(says_chroma, part.mentions)))
    if not any(part.kind != "import" and names & part.mentions for part in handing):
        return
    nodes = [node for node, _ in symbols.nodes(path, names)]
    assigned = [
        (name, node.value) for node in nodes if isinstance(node, ir.Assign) and (name := last_name(node.target))
    ]
    of_libraries = {name for name, value in assigned if _package_of(value) in packages}
    of_libraries |= {name for name, value in assigned if _head_of(value) in of_libraries}
    for call in (node for node in nodes if isinstance(node, ir.Call) and _head_of(node.callee) in of_libraries):
        # By itself, the package's name is what an importer is given.
        is_import = [getattr(each.value, "value", None) for each in call.arguments if not each.keyword] == ["chromadb"]
        is_handed = not is_import and any(_holds_under(each.keyword, each.value, holders) for each in call.arguments)
        if is_handed or (isinstance(call.callee, ir.Attribute) and is_a_picking_method(call.callee.name)):
            yield Site(Place(path, call.line, call.column), PICKED, spelling=last_name(call.callee))


def _package_of(node: ir.Node) -> str | None:
    return node.module.partition(".")[0] if isinstance(node, ir.Import) else None


def _head_of(node: ir.Node) -> str | None:
    while isinstance(node, (ir.Attribute, ir.Call)):
        node = node.target if isinstance(node, ir.Attribute) else node.callee
    return last_name(node)


def at_call(py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    named = [*(("", value) for value in arguments.positional), *arguments.keywords.items()]
    name = callee.name if isinstance(callee, External) else site.spelling or PICKED
    opened = None
    if not site.is_call and (not isinstance(callee, External) or opens_nothing(name) or name in py.library.functions):
        return py.it.call(callee, arguments)
    if (_picks(named) or is_a_picking_method(site.spelling or "")) and not is_handed_a_client(arguments):
        if isinstance(callee, (External, Unknown)):
            opened = unmodelled.note_call(py.process, name)
        elif isinstance(callee, Mock):
            client.note_mock(py.process, name)
    py.process.events.append(Delegation(site.place))
    result = py.it.call(callee, arguments)
    return result if opened is None else holding(py.it, result, opened)


def _picks(named: Iterable[tuple[str, Value]], depth: int = 0) -> bool:
    for key, value in named:
        for option in map(unwrap, options(value)):
            text = option.name.rpartition(".")[2] if isinstance(option, External) else string(option) or ""
            may_be_name = text in NAMES | MEMBERS or (isinstance(option, Unknown) and option.doubt is not None and key)
            if text.startswith(SCHEMES) or (may_be_name and (not key or PICKS.search(key))):
                return True
            entries = option.entries() if isinstance(option, Table) and depth < _MAX_DEPTH else []
            if _picks(((string(each) or "", held) for each, held in entries), depth + 1):
                return True
    return False
