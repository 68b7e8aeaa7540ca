"""MCP servers and their clients, in the official SDK and in FastMCP."""

import contextlib
import os
import subprocess
import sys

import _handlers
import _injection
import _model
import _pydantic
import _web


class FastMCP(_web.Open):
    def __init__(self, *arguments, lifespan=None, **options):
        self._lifespan = lifespan
        self._tools = {}
        self._others = {}
        self._middleware = {}
        self._tool_manager = self
        self.settings = _web.Open()
        _handlers.hold(self, lifespan)

    def __getattr__(self, name):
        describes = name.startswith("list_") or name in ("name", "instructions")
        return _web.unmodelled(name) if describes else _web.opaque_part(self, name)

    def add_tool(self, fn, name=None, **options):
        fn.fn = self._tools[name or fn.__name__] = fn
        _handlers.hold(self, fn)
        return fn

    def tool(self, name=None, *arguments, **options):
        return self.add_tool(name) if callable(name) else lambda fn: self.add_tool(fn, name)

    def _add_other(self, fn):
        fn.fn = self._others[fn] = fn
        _handlers.hold(self, fn)
        return fn

    def resource(self, first=None, *arguments, **options):
        return self._add_other(first) if callable(first) else self._add_other

    prompt = custom_route = resource

    def mount(self, *servers, **options):
        for each in (*servers, *options.values()):
            self._others[each] = each
            _handlers.hold(self, each)

    import_server = mount

    @classmethod
    def from_fastapi(cls, app, *arguments, **options):
        server = cls(**options)
        server.mount(app)
        return server

    as_proxy = from_fastapi

    def add_middleware(self, middleware):
        self._middleware[middleware] = None
        _handlers.hold(self, middleware)

    def http_app(self, *arguments, **options):
        return _HttpApplication(self)

    def get_tool(self, name):
        return self._tools.get(name)

    def call_tool(self, name, arguments=None, **options):
        _model.may_call("an MCP server may call it", *self._middleware)
        function = self._tools.get(name)
        if function is None:
            return self.read_resource()
        given = {}
        for parameter, kind, has_default, default, annotation in _model.parameters(function):
            field = _pydantic.describe(parameter, default if has_default else ..., annotation)
            if parameter in (arguments or {}):
                given[parameter] = _pydantic.convert(annotation, arguments[parameter])
            elif field.type_name == "Context":
                running = vars(self).get("_running", {})
                given[parameter] = _web.Open(request_context=_web.Open(**running), **running)
            elif not field.is_required():
                given[parameter] = field.default_factory() if field.default_factory else field.default
        _handlers.survive(function, **given)
        return _model.unknown("it is the result of a tool", truth=True)

    def read_resource(self, *arguments, **options):
        _model.may_call("an MCP server may call it", *self._others)
        return _model.unknown("it comes from an MCP server")

    get_prompt = read_resource

    def run(self, *arguments, **options):
        with McpClient(self):
            self._serve_anything()

    def _serve_anything(self):
        _model.may_call("an MCP server may call it", *self._tools.values(), *self._others, *self._middleware)

    _run_anything = run_async = run_stdio_async = run


class McpClient(_web.Open):
    def __init__(self, transport, *arguments, **options):
        if _model.is_known(transport) and isinstance(transport, (str, os.PathLike)) and str(transport).endswith(".py"):
            transport = StdioServerParameters(command=sys.executable, args=[str(transport)])
        self._child = transport if _model.is_known(transport) and isinstance(transport, StdioServerParameters) else None
        transport = _model.unknown("it is a server in a child process") if self._child else transport
        self._server = transport if _handlers.is_followed(transport) else _handlers.opaque(transport)

    def __getattr__(self, name):
        return getattr(self._server, name)

    def __enter__(self):
        self._stack = contextlib.ExitStack()
        server = self._server
        if self._child is not None:
            stdio_client(self._child)
        if _model.is_known(server) and server._lifespan is not None:
            server._running = {
                "lifespan_context": _injection.enter(server._lifespan(server), self._stack, is_manager=True)
            }
        return self

    def __exit__(self, *error):
        self._stack.close()
        return False

    __aenter__ = __enter__
    __aexit__ = __exit__


class _HttpApplication(_web.Open):
    """A server as a web application. Its lifespan is the server's."""

    __getattr__ = _web.opaque_part

    def __init__(self, server):
        self._server = server
        _handlers.hold(self, server)

    @contextlib.contextmanager
    def lifespan(self, app):
        with McpClient(self._server):
            yield

    def __call__(self, scope, receive=None, send=None):
        if scope["type"] == "lifespan":
            scope.get("_stack", contextlib.ExitStack()).enter_context(self.lifespan(self))
        else:
            self._server._serve_anything()

    def _run_anything(self):
        self._server.run()


def combine_lifespans(*lifespans):
    @contextlib.contextmanager
    def combined(app):
        merged = {}
        with contextlib.ExitStack() as stack:
            for each in lifespans:
                merged.update(_injection.enter(each(app), stack, is_manager=True) or {})
            yield merged

    _handlers.hold(holder := Lifespan(combined), *lifespans)
    return holder


class Lifespan:
    def __init__(self, function):
        self._function = function
        _handlers.hold(self, function)

    def __call__(self, server):
        made = self._function(server)
        return contextlib.contextmanager(lambda: made)() if _injection.is_generator(made) else made

    def __or__(self, other):
        return combine_lifespans(self, other)

    def _run_anything(self):
        _model.may_call("a server may start", self._function)


class StdioServerParameters(_web.Open):
    def __init__(self, command=None, args=(), env=None, cwd=None, **options):
        self.command = command
        self.args = args
        self.env = env
        self.cwd = cwd


def stdio_client(server, *arguments, **options):
    """The child gets only a few of the parent's variables."""
    inherited = {"HOME": os.environ["HOME"], "USERPROFILE": os.environ["USERPROFILE"]}
    subprocess.Popen([server.command, *server.args], env={**inherited, **(server.env or {})}, cwd=server.cwd)
    return _model.unknown("it connects to a child process", truth=True)
