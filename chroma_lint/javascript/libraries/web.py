"""Express, and Supertest's requests to it. A request that can't be seen may reach any handler."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Raised, fork
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Function,
    Items,
    Marker,
    Native,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    Model,
    Modelled,
    Object,
    Symbol,
    argument,
    is_function,
)

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_ERROR_HANDLER_PARAMETERS = 4
_SETTINGS = Marker("SETTINGS")
_APPLICATION = Symbol("application")
"""The property under which a server holds the application that it serves."""


class Layer(Value):
    """`path` is None where it isn't a plain pattern."""

    __slots__ = ("handler", "method", "path")

    def __init__(self, method: str, path: str | None, handler: Value) -> None:
        self.method = method
        self.path = path
        self.handler = handler

    def match(self, method: str, url: str) -> re.Match[str] | bool:
        """True where it may or may not match."""
        if self.method not in (method, "use", "all"):
            return False
        if self.path is None or url.startswith("*"):
            return True
        pattern = re.sub(r":(\w+)", r"(?P<\1>[^/]+)", re.escape(self.path.rstrip("/")))
        found = re.match(pattern + ("(?=/|$)" if self.method == "use" else "/?$"), url)
        return found or ("*" in url and self.path.startswith(url.partition("*")[0]))


class Router(Modelled):
    """An application or a router."""

    __slots__ = ()
    is_callable = True

    def __init__(self) -> None:
        Object.__init__(self)
        self.slots.update({PAYLOAD: Items(), "locals": Object(), _SETTINGS: Object()})

    @property
    def layers(self) -> list[Layer]:
        items = self.slots[PAYLOAD]
        return [
            each
            for held in (items.all() if isinstance(items, Items) else ())
            for each in options(held)
            if isinstance(each, Layer)
        ]

    def held(self) -> list[Value]:
        handlers = [each for layer in self.layers for each in options(layer.handler)]
        return [each for handler in handlers for each in (handler.held() if isinstance(handler, Router) else [handler])]

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in (*_METHODS, "use", "all"):
            return Native(name, partial(self._add, js, name))
        if name == "route":
            return Native(name, partial(self._route, js))
        if name == "set":
            return Native(name, partial(self._set, js))
        if name == "listen":
            return Native(name, partial(self._listen, js))
        return Native(name, lambda _: self) if name in ("disable", "enable", "engine", "param", "on") else MISSING

    def _add(self, js: JavaScript, method: str, arguments: Arguments) -> Value:
        given = [*arguments.positional, *filter(None, [arguments.more_positional])]
        if method == "get" and len(given) == 1:
            return js.it.get_item(self.slots[_SETTINGS], given[0])
        has_path = method != "use" or (
            len(given) > 1 and not is_function(given[0]) and Setting(js, given[0]).text is not None
        )
        path = string(given.pop(0)) if has_path and given else ""
        path = path if path is not None and re.fullmatch(r"[\w/:.-]*", path) else None
        handlers = [each for value in given for each in (value.items.all() if isinstance(value, Seq) else [value])]
        js.it.heap.write(self, PAYLOAD, Items((*self.layers, *(Layer(method, path, each) for each in handlers))))
        return self

    def _set(self, js: JavaScript, arguments: Arguments) -> Value:
        js.it.set_item(self.slots[_SETTINGS], argument(arguments, 0), argument(arguments, 1))
        return self

    def _route(self, js: JavaScript, arguments: Arguments) -> Value:
        route = js.object()

        def add(method: str, given: Arguments) -> Value:
            self._add(js, method, given.after(argument(arguments, 0)))
            return route

        route.slots.update({method: Native(method, partial(add, method)) for method in (*_METHODS, "all")})
        return route

    def _listen(self, js: JavaScript, arguments: Arguments) -> Value:
        self.call(js, arguments)
        for callback in filter(is_function, arguments.positional):
            js.jobs.later(UNDEFINED, callback)
        server = js.library.call_standard("http.Server", Arguments(construct=True))
        js.put(server, _APPLICATION, self)
        return server

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        libraries.may_call(js.it, self.held(), Cause("a server may get a request for it", js.it.place()))
        return UNDEFINED

    def dispatch(
        self, js: JavaScript, method: str, url: str, request: Value, after: Value, layers: Sequence[Layer]
    ) -> None:
        for index, layer in enumerate(layers):
            if found := layer.match(method, url):
                go_on = partial(self.dispatch, js, method, url, request, after, layers[index + 1 :])
                handle = partial(_handle, js, layer, found, method, url, request, go_on)
                doubt = Cause("it isn't known which route takes the request", js.it.place())
                fork(js.it, [handle, go_on] if found is True else [handle], doubt)
                return
        js.apply(after)


def _handle(
    js: JavaScript,
    layer: Layer,
    found: re.Match[str] | bool,
    method: str,
    url: str,
    request: Value,
    go_on: partial[None],
) -> None:
    def following(arguments: Arguments) -> Value:
        if js.it.truth(argument(arguments, 0)) is not True or string(argument(arguments, 0)) is not None:
            go_on()
        return UNDEFINED

    def run(handler: Value) -> None:
        if isinstance(handler, Router):
            rest = "*" if isinstance(found, bool) else url[found.end() :] or "/"
            handler.dispatch(js, method, rest, request, Native("next", following), handler.layers)
        elif not is_function(handler):
            # A library's middleware lets the request through, and may call what it was handed.
            libraries.may_call(
                js.it, libraries.callbacks_in(js.it, [handler]), Cause("a middleware may call it", js.it.place())
            )
            go_on()
        elif isinstance(handler, Function) and len(handler.node.parameters) == _ERROR_HANDLER_PARAMETERS:
            go_on()
        else:
            js.wait(
                js.apply(handler, request, js.it.unknown("it is a response", truth=True), Native("next", following))
            )

    if isinstance(found, bool):
        js.put(request, "params", js.it.unknown("it is part of a request's path", doubtful=True))
    else:
        parts = {
            name: js.it.unknown("it is part of a request's path") if "*" in text else Const(text)
            for name, text in found.groupdict().items()
        }
        js.put(request, "params", js.object(parts))
    js.it.for_each(layer.handler, run)


class Request(Modelled):
    """A request that is being put together. It is sent when it is awaited or ended."""

    __slots__ = ("application", "method", "request", "url")

    def __init__(self, js: JavaScript, application: Router, method: str, url: Value) -> None:
        Object.__init__(self)
        self.application, self.method = application, method
        texts = options(js.it.to_text(url))
        self.url, _, query = (spell(texts[0]) if len(texts) == 1 else "*").partition("?")
        self.request = js.it.unknown("it is part of a request", doubtful=True, truth=True)
        unseen = js.it.unknown("it is part of a request's query", truth=True)
        known = {
            "app": application,
            "method": Const(method.upper()),
            "body": js.object(),
            "query": unseen if query else js.object(),
        }
        self.request.attributes().slots.update(known.items())

    def attribute(self, js: JavaScript, name: str) -> Value:
        return Native(name, partial(self._method, js, name))

    def _method(self, js: JavaScript, name: str, arguments: Arguments) -> Value:
        callbacks = list(filter(is_function, arguments.positional))
        if name in ("send", "query"):
            js.put(self.request, "body" if name == "send" else name, argument(arguments, 0))
        if name not in ("then", "end", "catch") and not (
            name == "expect" and callbacks and len(arguments.positional) > 1
        ):
            return self
        router = self.application
        with suppress(Raised):  # the client gets status 500
            router.dispatch(js, self.method, self.url, self.request, Native("next", lambda _: UNDEFINED), router.layers)
        response = js.it.unknown("it is a response", truth=True)
        handed = (response,) if name == "then" else (UNDEFINED, response)
        return js.promise(js.apply(callbacks[0], *handed) if callbacks and name != "catch" else response)


def _client(js: JavaScript, arguments: Arguments) -> Value:
    target = argument(arguments, 0)
    router = target.attributes().slots.get(_APPLICATION) if isinstance(target, Unknown) else target
    if not isinstance(router, Router):
        return MISSING

    def start(method: str, given: Arguments) -> Value:
        return Request(js, router, method, argument(given, 0))

    return js.object({method: Native(method, partial(start, method)) for method in _METHODS})


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("express", "express.Router"), lambda js, _: Router()),
    **dict.fromkeys(("supertest", "supertest.agent"), _client),
}
