"""Chroma's clients and wrappers as JavaScript objects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from chroma_lint.chroma import client as clients
from chroma_lint.chroma.construction import DEFAULT_NAMES, constructors_for
from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.keepers import SERVICE, callbacks_in
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import MISSING, Arguments, Const, Items, Native, Value, options, string
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Model, Modelled, Object, base_of, is_nullish
from chroma_lint.project.constructors import Constructor, StoreRule

NAMED_CLIENT = Constructor(
    ("ChromaClient",),
    "javascript",
    tenant="tenant",
    database="database",
    empty_name="default",
    stores=(StoreRule("server", at="host", port="port"),),
)
"""Any class of that name."""
_CREATES_COLLECTION = ("createCollection", "getOrCreateCollection")
_GIVES_COLLECTION = (*_CREATES_COLLECTION, "getCollection", "getCollectionById", "ensureCollection")
_METHOD = re.compile(
    r"(add|as|count|create|delete|describe|ensure|fork|get|heartbeat|history|hybrid|invoke|list|max|modify|peek|query|reset|search|similarity"
    r"|supports|update|upsert|version)([A-Z]|$)"
)
_PROBED = ("toJSON", "asymmetricMatch", "nodeType", "length")
"""What runners and the language look for in any object."""
_NO_TENANT = Const("{tenant}")
"""Where an admin client puts a database when it is given no tenant."""


class CallArguments:
    """A path that starts with no parameter's name is a key of the first argument."""

    def __init__(self, js: JavaScript, parameters: tuple[str, ...], arguments: Arguments) -> None:
        self.js = js
        self.parameters = parameters
        self.arguments = arguments

    def argument(self, path: str | None) -> Value:
        if path is None:
            return MISSING
        steps = path.split(".")
        index = self.parameters.index(steps.pop(0)) if steps[0] in self.parameters else 0
        found = Setting.given(self.js, self.arguments, index)
        for step in steps:
            found = found[step]
        return found.or_missing

    def settings(self, path: str | None, *, at_import: bool) -> None:
        return None

    def change_settings(self, path: str | None, fields: dict[str, Value]) -> None:
        return None


class ClientObject(Modelled):
    """A client, an admin client, a wrapper or a collection."""

    __slots__ = ("client",)
    is_resource = True

    def __init__(self, client: clients.Client) -> None:
        Object.__init__(self)
        self.client = client

    def used_by_library(self, method: str) -> None:
        self.client.used_by_library(method)

    def called_by_library(self, method: str) -> None:
        self.client.called_by_library(method)

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name == "constructor" and self.client.kind == "client":
            return js.library.external("chromadb.ChromaClient")
        if name in self.slots or name == "then" or name in js.realm.prototype_slots("Object"):
            return MISSING
        if self._is_namespace(name):
            return join(getattr(target, name.lstrip("_")) for target in self.client.targets)
        if name in ("index", "collection") and self.client.kind == "wrapper":
            return self._part("client" if name == "index" else "collection")
        if _METHOD.match(name):
            return Native(name, partial(self._call, js, name), self)
        if name in ("id", "name", "metadata", "configuration", "embeddings", "collectionName", "url"):
            return js.it.unknown(f"it is the {name} of one of Chroma's objects")
        if name == "collection":
            return Native(name, lambda _: self._part("collection"))
        if name == "apiClient" or (self._has_other_members and name.isidentifier() and name not in _PROBED):
            member = js.it.unknown(f"{name} of this store has no model", doubtful=name != "apiClient")
            return libraries.holding(js.it, member, self.client)
        return MISSING

    @property
    def _has_other_members(self) -> bool:
        is_chromas = all(each.constructor.startswith("chromadb") for each in self.client.connections)
        return self.client.kind == "wrapper" or not is_chromas

    def _is_namespace(self, name: str) -> bool:
        return name.lstrip("_") in DEFAULT_NAMES and self.client.kind == "client"

    def _part(self, kind: str) -> ClientObject:
        part = self.client.frozen()
        part.kind = kind
        return ClientObject(part)

    def set_attribute(self, js: JavaScript, name: str, value: Value) -> None:
        if not self._is_namespace(name):
            js.it.heap.write(self, name, value)
            return

        def assign(new: Value) -> None:
            is_empty = new is MISSING or is_nullish(new) or string(new) == ""
            self.client.switch(f"the assignment to {name}", **(DEFAULT_NAMES if is_empty else {name.lstrip("_"): new}))

        js.it.for_each(value, assign)

    def _call(self, js: JavaScript, method: str, arguments: Arguments) -> Value:
        if method == "asRetriever":
            return self
        given = Setting.given(js, arguments, 0)
        with _real_handlers(js):
            result = self._act(js, method, given)

        def send() -> Value:
            self.client.used(method, given["name"].or_missing if method in _CREATES_COLLECTION else MISSING)
            handed = Arguments(callbacks_in(js.it, arguments.values()))
            unknown = libraries.call_library(js.it, method, handed, conduct=SERVICE)
            return unknown if result is None else result

        return js.jobs.capture(send)

    def _act(self, js: JavaScript, method: str, given: Setting) -> Value | None:
        client = self.client
        if method == "reset" and client.kind == "client":
            client.reset()
        elif method in ("createDatabase", "deleteDatabase"):
            tenant = or_else((given["tenant"] | given["tenantName"]).or_missing, lambda: _NO_TENANT)
            act = client.create_database if method == "createDatabase" else client.delete_database
            act(given["name"].value, tenant)
        elif method in (*_CREATES_COLLECTION, "modify", "fork") and not given["name"].is_absent:
            client.check_name("collection", given["name"].value)
        if method in _GIVES_COLLECTION or client.kind == "wrapper":
            client.require_database()
        if method == "listCollections":
            name = js.it.unknown("it comes from Chroma's listCollections()")  # Older versions list only names.
            return Seq("array", Items((), join([self._part("collection"), name])))
        if method not in _GIVES_COLLECTION:
            return None
        collection = self._part("collection")
        collection.slots["name"] = or_else(given["name"].or_missing, js.data)
        return collection


@contextmanager
def _real_handlers(js: JavaScript) -> Iterator[None]:
    """Leaves out the handlers that only turn an async function's exception into its promise's."""
    catchers = js.it.catchers
    js.it.catchers = [catcher for catcher in catchers if catcher.clauses]
    try:
        yield
    finally:
        js.it.catchers = catchers


def construct(name: str, constructor: Constructor, js: JavaScript, arguments: Arguments) -> Value:
    given = CallArguments(js, constructor.parameters, arguments)
    client = clients.connect(js.process, name, constructor, given)
    if client is None:
        handed = (given.argument(path) for rule in constructor.stores if rule.kind == "client" for path in rule.when)
        inner = [base_of(option) for value in handed for option in options(value)]
        made = lift(js.it, partial(_wrap, js, name), join(inner or [MISSING]))
    else:
        made = ClientObject(client)
    for wrapper in options(made) if constructor.returns == "wrapper" else ():
        if isinstance(wrapper, ClientObject):
            wrapper.client.used("add" if constructor.access == "writes" else "")
            with _real_handlers(js):
                wrapper.client.check_name("collection", given.argument("options.collectionName"))
                if constructor.access == "writes":
                    wrapper.client.require_database()
    return js.promise(made) if "Chroma.from" in name else made


def _wrap(js: JavaScript, name: str, handed: Value) -> Value:
    if not isinstance(handed, ClientObject):
        return js.it.unknown(f"it comes from {name}()", truth=True)
    wrapper = handed.client.frozen()
    wrapper.kind = "wrapper"
    return ClientObject(wrapper)


def constructor_models(js: JavaScript) -> dict[str, Model]:
    described = constructors_for(js.process.codebase.settings.constructors, "javascript")
    models: dict[str, Model] = {name: partial(construct, name, each) for name, each in described.items()}
    return {**models, "*.ChromaClient": partial(construct, "ChromaClient", NAMED_CLIENT)}
