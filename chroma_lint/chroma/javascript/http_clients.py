"""`fetch`, Axios and the like, for the requests that they send to Chroma."""

from __future__ import annotations

from functools import partial

from chroma_lint.chroma.requests import note_request
from chroma_lint.engine import libraries, strings
from chroma_lint.engine.joins import join
from chroma_lint.engine.keepers import SERVICE
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import MISSING, Arguments, Cause, Const, Native, Value, options
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Model, Modelled, Object, argument

VERBS = ("get", "post", "put", "patch", "delete", "head")
_WITH_VERBS = ("axios", "got", "ky", "superagent", "needle", "redaxios")
_PLAIN = ("globalThis.fetch", "node-fetch", "cross-fetch", "cross-fetch.fetch", "isomorphic-fetch", "ofetch.ofetch")
_LOW_LEVEL = ("undici.fetch", "undici.request", "http.request", "https.request", "http.get", "https.get")
_INTERCEPTORS = ("nock", "msw", "msw/node", "fetch-mock", "jest-fetch-mock", "vitest-fetch-mock", "axios-mock-adapter")
_BASE_OPTIONS = ("baseURL", "prefixUrl", "hostname", "host")


def url_in(js: JavaScript, arguments: Arguments, base: Value = UNDEFINED) -> Value:
    """From `(url, options)` or `(options)`."""

    def of(first: Value) -> Value:
        given = Setting(js, first) if type(first) is Object else Setting(js, js.object({"url": first}))
        own_bases = (option for name in _BASE_OPTIONS if not (option := given[name]).is_absent)
        start = next(own_bases, Setting(js, base))
        path = js.it.to_text((given["url"] | given["path"] | Setting(js, Const(""))).value)
        if start.is_absent:
            return path
        port = [] if given["port"].is_absent else [Const(":"), js.it.to_text(given["port"].value)]
        server = strings.concatenate(js.it, [js.it.to_text(start.value), *port])
        return join(_joined(js, each, rest) for each in options(server) for rest in options(path))

    return js.it.each(argument(arguments, 0), of)


def _joined(js: JavaScript, base: Value, path: Value) -> Value:
    if "://" in spell(path).partition("?")[0]:
        return path
    slashes = spell(base).endswith("/") + spell(path).startswith("/")
    start = strings.through(lambda text: text.removesuffix("/"), base) if slashes == 2 else base
    return strings.concatenate(js.it, [start, Const("" if slashes or not spell(path) else "/"), path])


def send(
    js: JavaScript, arguments: Arguments, verb: str = "", base: Value = UNDEFINED, doubt: Cause | None = None
) -> bool:
    """Whether the request is one for Chroma."""
    given = (Setting(js, each)["method"].text for each in arguments.positional[:2] if type(each) is Object)
    interceptor = next((name for name in _INTERCEPTORS if js.library.external(name).is_imported), None)
    if interceptor is not None:
        doubt = Cause(f"{interceptor} may answer the request in the server's place", js.it.place())
    return note_request(js.process, url_in(js, arguments, base), verb or next(filter(None, given), "GET"), doubt=doubt)


def _request(verb: str, js: JavaScript, arguments: Arguments) -> Value:
    send(js, arguments, verb)
    return MISSING  # Apart from that, it is a library's call like any other.


class Instance(Modelled):
    """What `axios.create` and the like give."""

    __slots__ = ("rest",)
    is_callable = True

    def __init__(self, js: JavaScript, arguments: Arguments) -> None:
        Object.__init__(self)
        given = Setting.given(js, arguments, 0)
        self.rest = libraries.call_library(js.it, "create", arguments, conduct=SERVICE)
        """It stands for all else, and keeps the interceptors and hooks."""
        defaults = js.it.unknown("it is a default of an HTTP client", truth=True)
        js.put(defaults, "baseURL", (given["baseURL"] | given["prefixUrl"]).value)
        self.slots["defaults"] = defaults

    def held(self) -> list[Value]:
        return [self.rest, *self.slots.values()]

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in self.slots or name == "then" or name in js.realm.prototype_slots("Object"):
            return MISSING
        if name in (*VERBS, "request"):
            return Native(name, partial(self._send, js, name if name in VERBS else ""))
        return js.get(self.rest, name)

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return self._send(js, "", arguments)

    def _send(self, js: JavaScript, verb: str, arguments: Arguments) -> Value:
        send(js, arguments, verb, js.get(self.slots["defaults"], "baseURL"))
        return js.it.call(self.rest, arguments)


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys((*_PLAIN, *_LOW_LEVEL, *_WITH_VERBS, "axios.request"), partial(_request, "")),
    **{f"{package}.{verb}": partial(_request, verb) for package in _WITH_VERBS for verb in VERBS},
    **dict.fromkeys(("axios.create", "ky.create", "ky.extend", "got.extend", "ofetch.ofetch.create"), Instance),
}
