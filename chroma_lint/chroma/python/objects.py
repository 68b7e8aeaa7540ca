"""Chroma's clients and wrappers as Python objects."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial, reduce
from operator import or_

from chroma_lint.chroma import client as clients
from chroma_lint.chroma.construction import DEFAULT_NAMES, constructors_for
from chroma_lint.chroma.python import disarming, settings
from chroma_lint.chroma.python.symbols import class_of
from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import fresh, join, or_else
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.narrowing import doubt_of, lift
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Items,
    Marker,
    Native,
    Obj,
    Value,
    current,
    is_none,
    options,
    string,
)
from chroma_lint.project.constructors import Constructor
from chroma_lint.python.semantics import attributes
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import External, Model, Modelled, unwrap

ANY_CHROMA_CLIENT = Constructor(("ChromaClient",), tenant="tenant", database="database", empty_name="default")
"""Any class of that name."""
_HELPERS = ("embedding_function", "data_loader")
_ASKED_OF_HELPERS = ("__call__", "embed_query", "name", "get_config", "is_legacy", "default_space", "supported_spaces")
_CREATES_COLLECTION = ("create_collection", "get_or_create_collection")
_DATA = ("name", "metadata", "id", "embeddings", "max_batch_size")
_FIRST_USE = Marker("FIRST_USE")
_MAY_BE_USED = "a library may use the store, which connects only then"
_CLIENT_TYPE = "chromadb.api.ClientAPI"


class CallArguments:
    def __init__(self, py: Python, parameters: tuple[str, ...], arguments: Arguments) -> None:
        self.py = py
        self.parameters = parameters
        self.arguments = arguments

    def argument(self, path: str | None) -> Value:
        if path is None:
            return MISSING
        name, *steps = path.split(".")
        arguments = self.arguments
        index = self.parameters.index(name) if name in self.parameters else None
        spread = [
            value for value in (arguments.more_keywords, index is not None and arguments.more_positional) if value
        ]
        value = or_else(arguments.get(index, name), lambda: join([MISSING, *map(fresh, spread)], doubt_of(*spread)))
        for step in steps:
            value = self.py.it.each(value, partial(self._inside, step))
        return lift(self.py.it, self._plain, current(value))

    def _plain(self, value: Value) -> Value:
        inner = unwrap(value)
        return self.py.library.as_data(value) if isinstance(value, External) else inner if string(inner) else value

    def _inside(self, name: str, holder: Value) -> Value:
        if isinstance(table := unwrap(holder), Table):
            return table.get(self.py.it, Const(name))
        return MISSING if holder is MISSING or is_none(holder) else attributes.lookup(self.py, holder, name)

    def settings(self, path: str | None, *, at_import: bool) -> dict[str, Value]:
        given = self.argument(path)
        candidates = [settings.fields_of(self.py, option, at_import=at_import) for option in options(given)]
        return {name: join([fields[name] for fields in candidates], doubt_of(given)) for name in candidates[0]}

    def change_settings(self, path: str | None, fields: dict[str, Value]) -> None:
        if isinstance(given := self.argument(path), Obj) and settings.is_settings(self.py, given):
            for name, value in fields.items():
                self.py.it.heap.write(given, name, value)


class _FirstUse(Value):
    __slots__ = ("connect", "sites")

    def __init__(self, connect: Callable[[], clients.Client | None], sites: int) -> None:
        self.connect, self.sites = connect, sites


class ClientObject(Modelled):
    """A client, an admin client, a wrapper or a collection."""

    __slots__ = ("client", "made_by")
    is_resource = True
    maybe_types = ("chromadb.", "langchain", "llama_index.")

    def __init__(self, client: clients.Client, made_by: str = "") -> None:
        """`made_by` is the dotted name of a wrapper's constructor."""
        Obj.__init__(self)
        self.made_by = made_by
        self.client = client

    @property
    def type_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return (class_of(self.made_by), _CLIENT_TYPE) if self.made_by else (_CLIENT_TYPE,)

    def reach(self) -> int:
        waiting = (each for each in options(self.slots.get(_FIRST_USE, MISSING)) if isinstance(each, _FirstUse))
        return reduce(or_, (each.sites for each in waiting), 0)

    def _open(self, *, is_certain: bool) -> None:
        """For a lazy wrapper."""
        it = self.client.process.it

        def connect(waiting: Value) -> Value:
            if isinstance(waiting, _FirstUse) and (client := waiting.connect()) is not None:
                it.heap.write(self.client, "state", client.slots["state"])
                it.heap.write(self, _FIRST_USE, MISSING)
            return MISSING

        if (waiting := self.slots.get(_FIRST_USE, MISSING)) is not MISSING:
            it.each(waiting if is_certain else join([waiting, MISSING], Cause(_MAY_BE_USED, it.place())), connect)

    def used_by_library(self, method: str) -> None:
        self._open(is_certain=False)
        self.client.used_by_library(method)

    def called_by_library(self, method: str) -> None:
        self._open(is_certain=False)
        self.client.called_by_library(method)

    def likeness(self) -> Hashable:
        return tuple((target.store.kind, target.store.path, target.namespace) for target in self.client.targets)

    def attribute(self, py: Python, name: str) -> Value:
        return or_else(self.slots.get(name, MISSING), lambda: self._built_in(py, name))

    def _built_in(self, py: Python, name: str) -> Value:
        if name in ("tenant", "database") and self.client.kind == "client":
            return join(getattr(target, name) for target in self.client.targets)
        if name in ("_client", "client", "_admin_client", "_collection", "collection"):
            return self if "client" in name and self.client.kind == "client" else self._part(name)
        # A class method, such as `from_texts`, builds a second store even when it is called on the first.
        if self.made_by and f"{class_of(self.made_by)}.{name}" in py.library.functions:
            return py.it.get_attribute(py.library.external(class_of(self.made_by)), name)
        if name in ("_system", "_server"):
            return libraries.holding(py.it, settings.system(py, Arguments([self._settings(py)])), self.client)
        if name.startswith("__"):
            return py.library.external(self.type_names[0]) if name == "__class__" else MISSING
        if name.startswith("_") or name in _DATA:
            part = py.it.unknown(f"it is the {name} of one of Chroma's objects")
            return part if name.lstrip("_") in _DATA else libraries.holding(py.it, part, self.client)
        return Native(name, partial(self._call, py, name), self)

    def _part(self, name: str) -> Value:
        self._open(is_certain=True)
        part = self.client.frozen()
        part.kind = "collection" if "collection" in name else "client"
        return ClientObject(part)

    def set_attribute(self, py: Python, name: str, value: Value) -> None:
        if name in ("tenant", "database") and self.client.kind == "client" and value is not MISSING:
            self.client.switch(f"the assignment to {name}", **{name: value})
        else:
            py.it.heap.write(self, name, value)

    def _settings(self, py: Python) -> Value:
        return settings.of_stores(py, (target.store for target in self.client.targets))

    def _call(self, py: Python, method: str, arguments: Arguments) -> Value:
        self._open(is_certain=True)
        client = self.client
        name = unwrap(arguments.get(0, "name"))
        client.used(method, name if method in _CREATES_COLLECTION else MISSING)
        if client.kind in ("wrapper", "collection"):
            if method == "modify":
                client.check_name("collection", name)
            result = libraries.call_library(py.it, method, Arguments(callbacks_in(py.it, arguments.values())))
            if method.endswith("collection") or not clients.is_modelled(method):
                libraries.holding(py.it, result, client)
            return self if method in ("as_retriever", "asRetriever") else result
        if method == "set_tenant":
            client.switch(
                "set_tenant()", arguments.get(0, "tenant"), arguments.get(1, "database", DEFAULT_NAMES["database"])
            )
        elif method == "set_database":
            client.switch("set_database()", database=arguments.get(0, "database"))
        elif method == "reset":
            client.reset()
        elif method == "delete_database":
            client.delete_database(name, arguments.get(1, "tenant"))
        elif method == "create_database":
            client.create_database(name, arguments.get(1, "tenant"))
        elif method == "list_collections":
            name = py.it.unknown("it comes from Chroma's list_collections()")  # Version 0.6 lists only names.
            return Seq("list", Items((), join([self._part("collection"), name])))
        elif method == "get_settings":
            return self._settings(py)
        elif method in (*_CREATES_COLLECTION, "get_collection", "get_collection_by_id"):
            if method in _CREATES_COLLECTION:
                client.check_name("collection", name)
            helpers = (each for name in _HELPERS for each in options(arguments.get(None, name)))
            embedders = [py.special(each, name) for each in helpers for name in _ASKED_OF_HELPERS]
            cause = Cause("Chroma calls it to embed documents", py.it.place())
            libraries.may_call(py.it, filter(None, embedders), cause)
            collection = ClientObject(client.frozen())
            collection.slots["name"] = or_else(name, py.data)
            return collection
        if method in ("set_tenant", "set_database"):
            client.require_database()
        return py.it.unknown(f"it comes from Chroma's {method}()")


def construct(name: str, constructor: Constructor, py: Python, arguments: Arguments) -> Value:
    given = CallArguments(py, constructor.parameters, arguments)
    is_mocked, site = partial(disarming.is_disarmed, py, name, constructor), py.it.place()
    connect = partial(clients.connect, py.process, name, constructor, given, is_mocked, site)
    client = connect()
    if constructor.returns == "other":
        result = libraries.call_library(py.it, name, arguments)
        return result if client is None else libraries.holding(py.it, result, client)
    if client is None:
        handed = (option for value in arguments.values() for option in options(value))
        inner = next((value.client.frozen() for value in handed if isinstance(value, ClientObject)), None)
        if inner is None:
            return py.it.unknown(f"it comes from {name}()", truth=True)
        client = inner
        client.kind = "wrapper"
        client.used("add" if constructor.access == "writes" else "")
    elif constructor.returns != "admin":
        client.require_database()
    if constructor.returns == "wrapper":
        client.check_name("collection", given.argument("collection_name"))
    made = ClientObject(client, name if constructor.returns == "wrapper" else "")
    if constructor.lazy and any(target.store.kind in ("mock", "temp") for target in client.targets):
        made.slots[_FIRST_USE] = _FirstUse(connect, py.it.reach.between(site.path, site.line, site.line))
    return made


def constructor_models(py: Python) -> dict[str, Model]:
    described = constructors_for(py.process.codebase.settings.constructors, "python")
    models: dict[str, Model] = {name: partial(construct, name, each) for name, each in described.items()}
    models[_CLIENT_TYPE] = models["chromadb.api.client.Client"]
    return {**models, "*.ChromaClient": partial(construct, "ChromaClient", ANY_CHROMA_CLIENT)}


def _default(part: str, py: Python) -> Value:
    return DEFAULT_NAMES[part]


VALUES: dict[str, Callable[[Python], Value]] = {
    f"{module}.DEFAULT_{part.upper()}": partial(_default, part)
    for module in ("chromadb", "chromadb.config", "chromadb.api", "chromadb.api.client")
    for part in DEFAULT_NAMES
}
