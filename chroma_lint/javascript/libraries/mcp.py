"""A Model Context Protocol server: its handlers can run only once it is connected, or a test reaches into it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from chroma_lint.engine import libraries
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.keepers import callbacks_in, keep
from chroma_lint.engine.values import MISSING, TRUE, Arguments, Cause, Marker, Native, Value
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Model, Modelled

_CONNECTED = Marker("CONNECTED")
_REGISTERS = re.compile(r"set\w+Handler|register[A-Z]\w*|tool|resource|prompt")


class Server(Modelled):
    __slots__ = ()

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in self.slots or name == "then" or name in js.realm.prototype_slots("Object"):
            return MISSING
        if name == "server":
            return self
        if _REGISTERS.fullmatch(name):
            return Native(name, partial(self._register, js))
        if name == "connect" or name.startswith("_"):
            js.it.heap.write(self, _CONNECTED, TRUE)
            _serve(js, self.held())
        return js.it.unknown("it belongs to an MCP server")

    def _register(self, js: JavaScript, arguments: Arguments) -> Value:
        keep(js.it, self, callbacks_in(js.it, arguments.positional[1:]))
        if _CONNECTED in self.slots:
            _serve(js, arguments.positional[1:])
        return js.it.unknown("it belongs to an MCP server", truth=True)


def _serve(js: JavaScript, handlers: Sequence[Value]) -> None:
    cause = Cause("an MCP server may get a request for it", js.it.place())
    libraries.may_call(
        js.it, [each for each in callbacks_in(js.it, handlers) if not leads_to(each, js.it.wanted)], cause
    )
    js.jobs.overtaking.install(handlers, cause)


FUNCTIONS: dict[str, Model] = {
    f"@modelcontextprotocol/sdk/server/{module}{suffix}.{name}": lambda js, _: Server()
    for module, name in (("index", "Server"), ("mcp", "McpServer"))
    for suffix in ("", ".js")
}
