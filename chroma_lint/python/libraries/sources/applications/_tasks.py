"""Functions that are called by name, or later: Celery's tasks and the tools of an MCP server."""

import contextlib

import _handlers
import _injection
import _model
import _pydantic
import _web

_applications = []


class Task(_web.Open):
    def __init__(self, app, function, bind):
        self._app = app
        self.__name__ = function.__name__
        self.run = self.__wrapped__ = function.__get__(self) if bind else function
        _handlers.hold(self, function)

    def __call__(self, *args, **keywords):
        return self.run(*args, **keywords)

    def _run_anything(self):
        _model.may_call("a Celery worker may run it", self.run)

    def apply(self, args=None, kwargs=None, **options):
        _handlers.survive(self.run, *(args or ()), **(kwargs or {}))
        return _model.unknown("it is the result of a task", truth=True)

    def apply_async(self, args=None, kwargs=None, **options):
        app = self._app or (_applications[-1] if _applications else None)
        if (app and vars(app.conf).get("task_always_eager")) or _model.unknown(
            "a Celery worker may run it", doubtful=True
        ):
            self.apply(args, kwargs)
        return _model.unknown("it is the result of a task", truth=True)

    def delay(self, *args, **keywords):
        return self.apply_async(args, keywords)

    def s(self, *args, **keywords):
        return _handlers.opaque(self.run)

    si = signature = subtask = map = starmap = chunks = s


class _Configuration(_web.Open):
    def update(self, values=(), **more):
        self.__dict__.update(values, **more)


class Celery(_web.Open):
    def __init__(self, *arguments, **options):
        self.conf = _Configuration(**options)
        self._tasks = {}
        _applications.append(self)

    def __getattr__(self, name):
        unknown = _web.unmodelled(name)
        return (
            _handlers.opaque(self) if name in ("send_task", "tasks", "signature", "start", "worker_main") else unknown
        )

    def task(self, function=None, *, bind=False, **options):
        if function is None:
            return lambda function: self.task(function, bind=bind)
        task = Task(self, function, bind)
        self._tasks[task] = None
        _handlers.hold(self, task)
        return task

    def _run_anything(self):
        for task in self._tasks:
            task._run_anything()


def shared_task(function=None, *, bind=False, **options):
    return (lambda function: Task(None, function, bind)) if function is None else Task(None, function, bind)


class FastMCP(_web.Open):
    def __init__(self, *arguments, lifespan=None, **options):
        self._lifespan = lifespan
        self._tools = {}
        self._others = {}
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

    def get_tool(self, name):
        return self._tools.get(name)

    def call_tool(self, name, arguments=None, **options):
        function = self._tools.get(name)
        if function is None:
            return self.read_resource()
        given = {}
        for parameter, kind, has_default, default, annotation in _model.parameters(function):
            field = _pydantic.describe(parameter, default if has_default else ..., annotation)
            if parameter in (arguments or {}):
                given[parameter] = _pydantic.convert(annotation, arguments[parameter])
            elif field.type_name == "Context":
                given[parameter] = _web.Open(request_context=_web.Open(**vars(self).get("_running", {})))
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
            _model.may_call("an MCP server may call it", *self._tools.values(), *self._others)

    _run_anything = run_async = run_stdio_async = run


class McpClient(_web.Open):
    def __init__(self, transport, *arguments, **options):
        self._server = transport if _handlers.is_followed(transport) else _handlers.opaque(transport)

    def __getattr__(self, name):
        return getattr(self._server, name)

    def __enter__(self):
        self._stack = contextlib.ExitStack()
        server = self._server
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
