"""Telling when a test has disarmed a library's wrapper from underneath, so that calling it builds no client."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from chroma_lint.chroma.events import Target
from chroma_lint.engine.values import MISSING, NONE, Marker, Value, options
from chroma_lint.project.constructors import Constructor
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import External

_FACTORIES = {"memory": "Client", "server": "HttpClient", "disposable": "HttpClient"}
_BY_STORE = ("langchain_chroma", "llama_index", "haystack_integrations")
"""These call the factory of `chromadb` that fits the store."""
_IMPORT_WHEN_BUILT = ("langchain", "langchain_community", "langchain_classic")
"""These always call `chromadb.Client`, as mem0 does."""
_SEEN = Marker("CHROMADB")


def note_import(py: Python, name: str) -> None:
    """A wrapper keeps the chromadb that it found when it was first imported."""
    package = py.library.external(name.partition(".")[0])
    if "chroma" in name and package.name in _BY_STORE and package.slots.get(_SEEN, MISSING) is MISSING:
        found = py.imports.modules.slots.get("chromadb", MISSING)
        py.it.heap.write(package, _SEEN, found if _is_fake(found) else NONE)


def is_disarmed(py: Python, name: str, constructor: Constructor, targets: Sequence[Target]) -> bool:
    """False where that holds only on some paths, which errs towards a finding."""
    root = name.partition(".")[0]
    if root == "chromadb":
        return False
    spellings = [each for each in constructor.names if each.partition(".")[0] == root]
    classes = [each.rpartition(".")[0] if each.rpartition(".")[2].islower() else each for each in spellings]
    modules = [each.rpartition(".")[0] for each in classes]
    patched = [*spellings, *(f"{each}.{hook}" for each in classes for hook in ("__init__", "__new__"))]
    # Replacing the class in another module doesn't change the one that is being called.
    patched = [each for each in patched if each not in classes] + [f"{each}.chromadb" for each in modules]
    if any(_is_patched(py, each) for each in patched):
        return True
    holder = py.imports.modules.slots if root in _IMPORT_WHEN_BUILT else py.library.external(root).slots
    if _is_fake(holder.get("chromadb" if root in _IMPORT_WHEN_BUILT else _SEEN, MISSING)):
        return True
    libraries = ["chromadb", *(f"{each}.chromadb" for each in modules)]
    factories = list(_factories(root, targets))
    return bool(factories) and all(any(_is_patched(py, f"{each}.{made}") for each in libraries) for made in factories)


def _factories(root: str, targets: Sequence[Target]) -> Iterator[str]:
    for target in targets:
        if target.store.label.startswith("api.trychroma.com"):
            yield "CloudClient"
        elif root in _BY_STORE:
            yield _FACTORIES.get(target.store.kind, "PersistentClient")
        elif root in (*_IMPORT_WHEN_BUILT, "mem0"):
            yield "Client"


def _is_patched(py: Python, dotted: str) -> bool:
    owner, _, name = dotted.rpartition(".")
    return _is_fake(py.library.external(owner).slots.get(name, MISSING))


def _is_fake(value: Value) -> bool:
    return not any(
        each is MISSING
        or each is NONE
        or isinstance(each, External)
        or (isinstance(each, Mock) and "%wraps" in each.slots)
        for each in options(value)
    )
