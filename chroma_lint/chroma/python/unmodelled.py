"""The names of libraries that say `chroma` and have no model, and what calling one does."""

from __future__ import annotations

import builtins
from collections.abc import Collection, Iterator
from functools import partial

from chroma_lint.chroma import unmodelled
from chroma_lint.chroma.construction import constructors_for
from chroma_lint.chroma.events import Delegation
from chroma_lint.chroma.python import exports, openers
from chroma_lint.chroma.python.objects import ClientObject
from chroma_lint.chroma.python.symbols import IMPORTERS, NAMED_CLIENT, Symbols, class_of, last_name
from chroma_lint.engine import ir, libraries
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.containers import Table
from chroma_lint.engine.values import MISSING, Arguments, Value, options, string
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.objects import Instance

_OPEN_NOTHING = (
    "autogen_ext.memory.chromadb",
    "chroma_lint",
    "chromadb",
    "crewai.rag.chromadb",
    "haystack_integrations.components.retrievers.chroma",
    "haystack_integrations.document_stores.chroma.errors",
    "haystack_integrations.document_stores.chroma.filters",
    "haystack_integrations.document_stores.chroma.utils",
    "langchain.retrievers.self_query.chroma",
    "langchain_chroma.vectorstores.cosine_similarity",
    "langchain_chroma.vectorstores.maximal_marginal_relevance",
    "langchain_classic.retrievers.self_query.chroma",
    "langchain_community.query_constructors.chroma",
    "opentelemetry",
    "testcontainers",
    "vanna.integrations.chromadb.create_sentence_transformer_embedding_function",
)
"""Read from their source. What opens a store among these names and their members is a constructor."""
_ANY_ENGINE = "chromadb.api.ServerAPI"
_ENGINES = ("chromadb.api.segment.SegmentAPI", "chromadb.api.rust.RustBindingsAPI", "chromadb.api.fastapi.FastAPI")
"""What a client does its work through. It can be used without one."""
_HOLDS_A_CLIENT = ("client", "collection", "store")


def unmodelled_names(codebase: Codebase) -> frozenset[str]:
    """The dotted names that the project imports or calls."""
    known = {*constructors_for(codebase.settings.constructors, "python"), *openers.OPENERS, *exports.ALIASES}
    speaking = (path for path in codebase.sources("python") if codebase.scan(path).speaks_of("chroma"))
    finds = (partial(_names_in, known=known), partial(_names_in_strings, known=known), _engines_in)
    return frozenset(name for path in speaking for find in finds for name in find(codebase, path))


def _is_new(name: str, known: Collection[str]) -> bool:
    is_modelled = name in known or opens_nothing(name) or NAMED_CLIENT in name.split(".")
    return not is_modelled and unmodelled.may_open_store(name)


def _names_in_strings(codebase: Codebase, path: str, known: Collection[str]) -> Iterator[str]:
    """For an importer: `"vendor.stores.Chroma"`."""
    scan, loads = codebase.scan(path), codebase.shared(PythonLoads)
    spelt = [name.replace(":", ".") for name in scan.strings]
    for name in (each for each in spelt if "." in each and _is_new(each, known)):
        package, member = name.partition(".")[0], name.rpartition(".")[2]
        is_foreign = package.islower() and not is_standard(package) and not loads.imported(package, path)
        if is_foreign and member[:1].isupper() and not member.isupper() and not loads.imported(name, path):
            yield name


def _engines_in(codebase: Codebase, path: str) -> Iterator[str]:
    """A `System` builds the class that it is asked for. `ServerAPI` is also the name of a type."""
    is_asked = codebase.scan(path).calls.has_any(("instance", "require"))
    return (name for name in codebase.scan(path).imports if name in _ENGINES or (is_asked and name == _ANY_ENGINE))


def _names_in(codebase: Codebase, path: str, known: Collection[str]) -> Iterator[str]:
    loads, scan = codebase.shared(PythonLoads), codebase.scan(path)
    by_name = scan.strings if scan.names.has_any(IMPORTERS) else ()
    named = [*scan.imports, *by_name]
    imports = [name for name in named if name[0] != "." and not is_standard(name)]
    imports = [name for name in imports if not opens_nothing(name) and not loads.imported(name, path)]
    roots = {name.partition(".")[0] for name in imports}
    used = [
        *(name for name in scan.dotted if name.partition(".")[0] in roots),
        *(scan.members if by_name and roots else ()),
        *(filter(str.isidentifier, scan.texts) if roots and "getattr" in scan.names else ()),
    ]
    held = (name.removesuffix(".*") for name in used if name.endswith(".*"))
    yield from (name for name in held if name in imports and name.islower() and _is_new(name, known))
    if any("chroma" in name.lower() for name in (*imports, *used)):
        for name in _used_in(codebase, path):
            if name.partition(".")[0] in roots and _is_new(name, known):
                yield name


def opens_nothing(name: str) -> bool:
    return any(f"{name}.".startswith(f"{each}.") for each in _OPEN_NOTHING)


def _used_in(codebase: Codebase, path: str) -> Iterator[str]:
    """What a file calls, derives from or hands on through its imports, and what others may import from it."""
    nodes = [node for node, _ in Symbols(codebase, ()).nodes(path, None)]
    bound: dict[str, list[ir.Node]] = {}
    for node in nodes:
        if isinstance(node, (ir.Assign, ir.Bind)) and isinstance(node.target, ir.Name):
            bound.setdefault(node.target.name, []).append(node.value)
        elif isinstance(node, ir.Parameter):
            bound.setdefault(node.name, [])
        elif isinstance(node, ir.Import) and node.member and not node.member.isupper():
            is_no_module = unmodelled.sounds_like_an_opener(node.member) or unmodelled.may_open_store(node.module)
            yield from [f"{node.module}.{node.member}"] if is_no_module else []
    stars = [node.module for node in nodes if isinstance(node, ir.ImportAll)]
    used: list[ir.Node] = [node.callee for node in nodes if isinstance(node, ir.Call)]
    used += [base.value for node in nodes if isinstance(node, ir.Class) for base in node.bases]
    members_taken = (node for node in map(_as_attribute, nodes) if isinstance(node, ir.Attribute))
    used += [node for node in members_taken if unmodelled.sounds_like_an_opener(node.name)]
    for expression in used:
        members: list[str] = []
        while isinstance(expression := _as_attribute(expression), ir.Attribute):
            members, expression = [expression.name, *members], expression.target
        starts = [_imported_by(expression)]
        if isinstance(expression, ir.Name) and expression.name in bound:
            starts = list(map(_imported_by, bound[expression.name]))
        elif isinstance(expression, ir.Name) and not hasattr(builtins, expression.name):
            starts = [f"{module}.{expression.name}" for module in stars]
        yield from (".".join([start, *members]) for start in starts if start and "__init__" not in members)


def _as_attribute(node: ir.Node) -> ir.Node:
    """For `getattr` with a name that is spelt out."""
    if isinstance(node, ir.Call) and last_name(node.callee) == "getattr" and len(node.arguments) > 1:
        holder, name = (each.value for each in node.arguments[:2])
        if isinstance(name, ir.Constant) and str(name.value).isidentifier():
            return ir.Attribute(node.line, holder, str(name.value))
    return node


def _imported_by(node: ir.Node) -> str:
    if isinstance(node, ir.Import):
        return f"{node.module}.{node.member}" if node.member else node.module
    if isinstance(node, ir.Call) and last_name(node.callee) in IMPORTERS and node.arguments:
        return str(name.value) if isinstance(name := node.arguments[0].value, ir.Constant) else ""
    return ""


def call(name: str, py: Python, arguments: Arguments) -> Value:
    """The result is that of any call into a library."""
    receiver, owner = arguments.get(0), py.library.external(class_of(name))
    is_method_of_store = isinstance(receiver, Instance) and owner in receiver.cls.foreign
    if is_method_of_store or is_handed_a_client(arguments):
        py.process.events.append(Delegation(py.it.place()))
        return MISSING
    opened = unmodelled.note_call(py.process, name)
    return libraries.holding(py.it, py.library.call_unmodelled(py.library.external(name), arguments), opened)


def is_handed_a_client(arguments: Arguments) -> bool:
    """A mock counts under a client's name."""
    named = [("", value) for value in arguments.positional] + list(arguments.keywords.items())
    tables = [value for _, value in named if isinstance(value, Table)]
    named += [(string(key) or "", value) for table in tables for key, value in table.entries()]
    return any(all(_is_client(name, option) for option in options(value)) for name, value in named)


def _is_client(name: str, value: Value) -> bool:
    is_stand_in = isinstance(value, (Mock, Instance)) and name.endswith(_HOLDS_A_CLIENT)
    return is_stand_in or isinstance(value, ClientObject)
