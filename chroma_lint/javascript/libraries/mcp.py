"""A Model Context Protocol server: its handlers can run only once it is connected, or a test reaches into it."""

from __future__ import annotations

import re
from functools import partial

from chroma_lint.engine import libraries
from chroma_lint.engine.values import MISSING, Arguments, Cause, Native, Value
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Model, Modelled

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
            libraries.may_call(js.it, self.held(), Cause("an MCP server may get a request for it", js.it.place()))
        return js.it.unknown("it belongs to an MCP server")

    def _register(self, js: JavaScript, arguments: Arguments) -> Value:
        libraries.keep(js.it, self, libraries.callbacks_in(js.it, arguments.positional[1:]))
        return js.it.unknown("it belongs to an MCP server", truth=True)


FUNCTIONS: dict[str, Model] = {
    f"@modelcontextprotocol/sdk/server/{module}{suffix}.{name}": lambda js, _: Server()
    for module, name in (("index", "Server"), ("mcp", "McpServer"))
    for suffix in ("", ".js")
}
