"""Express, and Supertest's requests to it. A request that can't be seen may reach any handler."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from chroma_lint.engine import libraries, strings
from chroma_lint.engine.containers import OTHERS, Seq
from chroma_lint.engine.flow import Raised, fork
from chroma_lint.engine.keepers import SERVICE, Keeper, callbacks_in, keep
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
    integer,
    options,
    string,
)
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics import implicit, keyed
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    Model,
    Modelled,
    Object,
    Symbol,
    argument,
    held_by,
    is_function,
    is_nullish,
    is_undefined,
)

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_DEFAULTS_OF_AN_AGENT = ("accept", "auth", "host", "set", "timeout", "type", "use")
_ERROR_HANDLER_PARAMETERS = 4
_SETTINGS, _PARAMETERS = Marker("SETTINGS"), Marker("PARAMETERS")
_APPLICATION = Symbol("application")
"""The property under which a server holds the application that it serves."""


class Layer(Value):
    """`path` is None where it isn't a plain pattern."""

    __slots__ = ("handler", "method", "path", "route_end")

    def __init__(self, method: str, path: str | None, handler: Value, route_end: int) -> None:
        self.route_end = route_end
        """The position of the first layer of the next route."""
        self.method = method
        self.path = path
        self.handler = handler

    def match(self, method: str, url: str) -> re.Match[str] | bool:
        """True where it may or may not match."""
        if self.method not in (method, "use", "all") and (self.method, method) != ("get", "head"):
            return False
        if self.path is None or url.startswith("*"):
            return True
        pattern = re.sub(r":(\w+)", r"(?P<\1>[^/]+)", re.escape(self.path.rstrip("/")))
        found = re.match(pattern + ("(?=/|$)" if self.method == "use" else "/?$"), url, re.IGNORECASE)
        return found or ("*" in url and self.path.startswith(url.partition("*")[0]))


class Router(Modelled):
    """An application or a router."""

    __slots__ = ("is_application", "merges_parameters")
    is_callable = True

    def __init__(self, *, is_application: bool = False, merges_parameters: bool = False) -> None:
        Object.__init__(self)
        self.is_application, self.merges_parameters = is_application, merges_parameters
        self.slots.update({PAYLOAD: Items(), "locals": Object(), _SETTINGS: Object(), _PARAMETERS: Object()})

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
        handlers += held_by(self.slots[_PARAMETERS])
        return [each for handler in handlers for each in (handler.held() if isinstance(handler, Router) else [handler])]

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in self.slots:
            return MISSING
        if name in (*_METHODS, "use", "all"):
            return Native(name, partial(self._add, js, name))
        if name == "route":
            return Native(name, partial(self._route, js))
        if name == "set":
            return Native(name, partial(self._set, js))
        if name == "param":
            return Native(name, partial(self._add_parameter, js))
        if name in ("stack", "_router", "router"):
            inner = Keeper(SERVICE)
            keep(js.it, inner, self.held())
            return Unknown(
                Cause("it is part of Express's router", js.it.place()), doubtful=True, truth=True, keeper=inner
            )
        if name == "listen":
            return Native(name, partial(self._listen, js))
        return Native(name, lambda _: self) if name in ("disable", "enable", "engine", "on") else MISSING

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
        end = len(self.layers) + len(handlers)
        js.it.heap.write(self, PAYLOAD, Items((*self.layers, *(Layer(method, path, each, end) for each in handlers))))
        return self

    def _set(self, js: JavaScript, arguments: Arguments) -> Value:
        js.it.set_item(self.slots[_SETTINGS], argument(arguments, 0), argument(arguments, 1))
        return self

    def _add_parameter(self, js: JavaScript, arguments: Arguments) -> Value:
        for name in Setting.given(js, arguments, 0).elements:
            js.it.set_item(self.slots[_PARAMETERS], name.value, argument(arguments, 1))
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

    def dispatch(self, js: JavaScript, visit: _Visit, start: int = 0) -> None:
        for index, layer in list(enumerate(self.layers))[start:]:
            if found := layer.match(visit.method, visit.url):
                go_on = partial(self._go_on, js, visit, index + 1)
                handle = partial(self._handle, js, visit, layer, found, go_on)
                doubt = Cause("it isn't known which route takes the request", js.it.place())
                fork(js.it, [handle, go_on] if found is True else [handle], doubt)
                return
        js.apply(visit.after, visit.error)

    def _go_on(self, js: JavaScript, visit: _Visit, start: int, error: Value | None = None) -> None:
        is_rewritten = "url" in visit.request.attributes().slots
        js.put(visit.request, "app", visit.application)
        self.dispatch(js, visit._replace(url="*" if is_rewritten else visit.url, error=error or visit.error), start)

    def _handle(
        self, js: JavaScript, visit: _Visit, layer: Layer, found: re.Match[str] | bool, go_on: partial[None]
    ) -> None:
        def following(arguments: Arguments) -> Value:
            given = argument(arguments, 0)
            if (word := string(given)) in ("route", "router"):
                self._go_on(js, visit, layer.route_end if word == "route" else len(self.layers))
            else:
                go_on(given if js.it.truth(given) else UNDEFINED)
            return UNDEFINED

        def run(handler: Value) -> None:
            if isinstance(handler, Router):
                rest = "*" if isinstance(found, bool) else visit.url[found.end() :] or "/"
                inherited = parts if handler.merges_parameters else {}
                application = handler if handler.is_application else visit.application
                js.put(visit.request, "app", application)
                inner = visit._replace(url=rest, parameters=inherited, application=application)
                handler.dispatch(js, inner._replace(after=Native("next", following)))
            elif not is_function(handler):
                # A library's middleware lets the request through, and may call what it was handed.
                cause = Cause("a middleware may call it", js.it.place())
                libraries.may_call(js.it, callbacks_in(js.it, [handler]), cause)
                _may_add_data(js, handler, visit.request)
                go_on()
            elif _handles_errors(handler) == is_undefined(visit.error):
                go_on()
            else:
                first = () if is_undefined(visit.error) else (visit.error,)
                try:
                    js.wait(js.apply(handler, *first, visit.request, visit.response, Native("next", following)))
                except Raised as raised:
                    go_on(raised.value)

        parts = {**visit.parameters, **self._parameters(js, visit, found)}
        unknown = js.it.unknown("it is part of a request's path", doubtful=True)
        js.put(visit.request, "params", unknown if isinstance(found, bool) else js.object(parts))
        js.it.for_each(layer.handler, run)

    def _parameters(self, js: JavaScript, visit: _Visit, found: re.Match[str] | bool) -> dict[str, Value]:
        """Those of the path, once their own handlers have seen them."""
        handlers = dict(js.entries(self.slots[_PARAMETERS]))
        if isinstance(found, bool):
            libraries.may_call(js.it, handlers.values(), Cause("the path may have that parameter", js.it.place()))
            return {}
        parts: dict[str, Value] = {}
        for name, text in found.groupdict().items():
            parts[name] = js.it.unknown("it is part of a request's path") if "*" in text else Const(unquote(text))
            if name in handlers:
                done = Native("next", lambda _: UNDEFINED)
                js.wait(js.apply(handlers[name], visit.request, visit.response, done, parts[name], Const(name)))
        return parts


class _Visit(NamedTuple):
    """A request on its way through one router."""

    method: str
    url: str
    request: Unknown
    response: Unknown
    after: Value
    parameters: Mapping[str, Value]
    """Those of the routers around it, if it merges them."""
    application: Router
    error: Value = UNDEFINED


def _may_add_data(js: JavaScript, middleware: Value, request: Unknown) -> None:
    """As a validator fills in defaults."""
    keeper = middleware.keeper if isinstance(middleware, Unknown) else None
    if isinstance(keeper, Keeper) and not keeper.conduct.only_reads:
        for data in (each for part in ("body", "query") for each in options(js.get(request, part))):
            if type(data) is Object and OTHERS not in data.slots:
                js.it.heap.write(data, OTHERS, js.it.unknown("a middleware may add it", doubtful=True))


def _handles_errors(handler: Value) -> bool:
    return isinstance(handler, Function) and len(handler.node.parameters) == _ERROR_HANDLER_PARAMETERS


class Request(Modelled):
    """A request that is being put together. It is sent when it is awaited or ended."""

    __slots__ = ("application", "content_type", "method", "request", "url")

    def __init__(self, js: JavaScript, application: Router, method: str, url: Value) -> None:
        Object.__init__(self)
        self.application, self.method, self.content_type = application, method, ""
        texts = options(js.it.to_text(url))
        self.url, _, query = (spell(texts[0]) if len(texts) == 1 else "*").partition("?")
        self.request = js.it.unknown("it is part of a request", doubtful=True, truth=True)
        unseen = js.it.unknown("it is part of a request's query", truth=True)
        known = {
            "app": application,
            "method": Const(method.upper()),
            "body": js.object(),
            "query": unseen if query or self.url.endswith("*") else js.object(),
        }
        self.request.attributes().slots.update(known.items())

    def attribute(self, js: JavaScript, name: str) -> Value:
        return Native(name, partial(self._method, js, name))

    def _add_data(self, js: JavaScript, part: str, given: Value) -> None:
        """Objects add up. A query's values arrive as text."""
        earlier = js.get(self.request, part)
        if type(earlier) is Object and type(given) is Object:
            keyed.copy(js, whole := js.object(), earlier)
            keyed.copy(js, whole, given)
            for name, value in js.entries(given) if part == "query" else ():
                is_primitive = type(value) is Const and not is_nullish(value)
                js.put(whole, name, js.it.to_text(value) if is_primitive else value)
            given = whole
        elif part == "query":
            given = js.it.unknown("it is part of a request's query", doubtful=True, truth=True)
        js.put(self.request, part, given)

    def _note_type(self, js: JavaScript, name: str, arguments: Arguments) -> None:
        first = argument(arguments, 0)
        headers = js.entries(first) if type(first) is Object else [(string(first) or "", argument(arguments, 1))]
        for header, value in [("content-type", first)] if name == "type" else headers:
            if header.lower() == "content-type":
                self.content_type = string(value) or ""

    def _parse_body(self, js: JavaScript) -> None:
        """A text is a form, unless its type says otherwise."""
        body = js.get(self.request, "body")
        is_text = strings.is_text(body) or (isinstance(body, Unknown) and PAYLOAD in body.attributes().made)
        if is_text and "json" in self.content_type:
            js.put(self.request, "body", js.apply(js.get(js.realm.find("JSON"), "parse"), body))
        elif is_text and not self.content_type.startswith("text"):
            js.put(self.request, "body", js.it.unknown("it is part of a request's body", doubtful=True, truth=True))

    def _method(self, js: JavaScript, name: str, arguments: Arguments) -> Value:
        callbacks, router = list(filter(is_function, arguments.positional)), self.application
        if name in ("send", "field", "query"):
            self._add_data(js, "query" if name == "query" else "body", argument(arguments, 0))
        if name in ("type", "set"):
            self._note_type(js, name, arguments)
        if name == "redirects" and integer(argument(arguments, 0)) != 0:
            router.call(js, arguments)
        is_last = name == "expect" and callbacks and len(arguments.positional) > 1
        if name not in ("then", "end", "catch", "finally") and not is_last:
            libraries.may_call(js.it, callbacks, Cause("Supertest calls it for the response", js.it.place()))
            return self
        response = js.it.unknown("it is a response", truth=True)
        response.attributes().slots.update(locals=js.object(), req=self.request, app=router)
        with suppress(Raised):  # the client gets status 500
            self._parse_body(js)
            done = Native("next", lambda _: UNDEFINED)
            router.dispatch(js, _Visit(self.method, self.url, self.request, response, done, {}, router))
        for handler in filter(_handles_errors, router.held()):
            error = js.it.unknown("it is the error of a request", doubtful=True, truth=True)
            implicit.may_run(js, handler, UNDEFINED, "it runs if the request fails", error, self.request, response)
        answer = js.it.unknown("it is a response", truth=True)
        handed = (answer,) if name == "then" else (UNDEFINED, answer)
        return js.promise(js.apply(callbacks[0], *handed) if callbacks and name != "catch" else answer)


def _router(js: JavaScript, arguments: Arguments) -> Value:
    return Router(merges_parameters=Setting.given(js, arguments, 0)["mergeParams"].is_on)


def _client(js: JavaScript, arguments: Arguments) -> Value:
    target = argument(arguments, 0)
    router = target.attributes().slots.get(_APPLICATION) if isinstance(target, Unknown) else target
    if not isinstance(router, Router):
        return MISSING

    def start(method: str, given: Arguments) -> Value:
        return Request(js, router, method, argument(given, 0))

    client = js.object({name: Native(name, partial(start, name)) for name in _METHODS})
    client.slots.update(dict.fromkeys(_DEFAULTS_OF_AN_AGENT, Native("default", lambda _: client)))
    client.slots["del"] = client.slots["delete"]
    return client


FUNCTIONS: dict[str, Model] = {
    "express": lambda js, _: Router(is_application=True),
    "express.Router": _router,
    **dict.fromkeys(("supertest", "supertest.agent"), _client),
}
