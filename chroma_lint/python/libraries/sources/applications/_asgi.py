"""Starlette and FastAPI: applications, routers, middleware, lifespans and the test client."""

import contextlib
import inspect
import threading

import _handlers
import _injection
import _model
import _pydantic
import _routing
import _web


class State:
    pass


class Request(_web.Open):
    """Also stands for a WebSocket."""

    def __init__(self, scope=None, *arguments, **options):
        self._message = message = _web.message_in(scope)
        self.scope = scope
        self.method = message.method
        self.url = _web.Open(path=message.path)
        self.headers = message.headers
        self.query_params = message.query
        self.cookies = message.cookies
        self.path_params = {}
        self.app = scope.get("app")
        self.state = scope.get("_state") or State()

    def json(self):
        return self._message.body

    def form(self, **options):
        return self._message.form


class BackgroundTasks:
    def __init__(self, tasks=None):
        self.tasks = []

    def add_task(self, func, /, *args, **keywords):
        self.tasks.append(_web.Open(func=func, args=args, kwargs=keywords))

    def __call__(self):
        for task in self.tasks:
            task.func(*task.args, **task.kwargs)


class StreamingResponse(_web.Open):
    def __init__(self, content=(), *arguments, background=None, **options):
        self.body_iterator = content
        self.background = background


class JSONResponse(_web.Open):
    def __init__(self, content=None, status_code=200, headers=None, media_type=None, background=None):
        self.status_code = status_code
        self.body = self.render(content)
        _model.may_call("it runs once the response is sent", background)

    def render(self, content):
        return _model.unknown("it is the body of a response")


def run_in_threadpool(func, /, *args, **keywords):
    return threading._in_a_worker(func, *args, **keywords)


class BaseHTTPMiddleware:
    def __init__(self, app=None, dispatch=None):
        self.app = app
        if dispatch is not None:
            self.dispatch = dispatch

    def __call__(self, scope, receive, send):
        def call_next(request):
            self.app(scope, receive, send)
            return _model.unknown("it is a response", truth=True)

        if scope["type"] == "http":
            self.dispatch(Request(scope), call_next)
        else:
            self.app(scope, receive, send)


class Middleware:
    def __init__(self, cls, *args, **keywords):
        self.cls = cls
        self.args = args
        self.kwargs = keywords

    def _around(self, inner):
        if _handlers.is_followed(self.cls):
            return self.cls(inner, *self.args, **self.kwargs)
        _model.may_call("a library's middleware may call it", self.cls, self.args, self.kwargs)
        return inner


class Route:
    def __init__(self, path, endpoint, *, methods=None, name=None, **options):
        self.path = path
        self.endpoint = endpoint
        self.methods = methods
        self.name = name

    def _attach(self, router):
        router.route(self.path, self.methods, name=self.name)(self.endpoint)


def _serve(endpoint, request, dependencies):
    function = endpoint.function
    with contextlib.ExitStack() as stack:
        tasks = BackgroundTasks()
        if not endpoint.options.get("takes_request"):
            markers = [*dependencies, *(endpoint.options.get("dependencies") or ())]
            response = _injection.Injector(request, tasks, stack).run(function, endpoint.parameters, markers)
            _pydantic.note_response(function, response, endpoint.options.get("response_model"))
        elif inspect.isfunction(function) or inspect.ismethod(function):
            response = function(request)
        else:
            response = _model.may_call("a web framework may call it", function)
        if _model.is_known(response) and isinstance(response, StreamingResponse):
            list(response.body_iterator)
            if response.background is not None:
                response.background()
        tasks()


def WebSocketRoute(path, endpoint, **options):
    return Route(path, endpoint, **{**options, "methods": ["WEBSOCKET"]})


class Mount:
    def __init__(self, path, app=None, routes=None, **options):
        self.path = path
        self.app = Router(routes=routes) if app is None else app
        _handlers.hold(self, self.app)

    def _attach(self, router):
        _handlers.hold(router, self)
        router._routes.add(f"{router.prefix}{self.path}/{{_rest:rest}}", self)

    def _serve(self, request):
        sent = request._message
        message = object.__new__(_web.Message)
        message.__dict__.update(sent.__dict__, path=request.path_params["_rest"])
        _web.deliver(self.app, {**request.scope, "_message": message, "path": message.path})


class Router(_web.Registry):
    def __init__(
        self, routes=None, *, prefix="", dependencies=None, lifespan=None, on_startup=None, on_shutdown=None, **options
    ):
        self.prefix = prefix
        self.dependencies = list(dependencies or ())
        self.lifespan_context = lifespan
        self.on_startup = list(on_startup or ())
        self.on_shutdown = list(on_shutdown or ())
        self._routes = _routing.Routes()
        self._included = {}
        self._starting = {}
        self._unfollowed = {}
        _handlers.hold(self, lifespan, self.on_startup, self.on_shutdown, self.dependencies)
        for route in routes or ():
            self._add(route)

    def _add(self, route):
        if _handlers.is_followed(route):
            route._attach(self)
        else:
            self._keep(self._unfollowed, route)

    api_route = _web.Registry.route
    websocket_route = _web.Registry.websocket

    def route(self, path, methods=None, name=None, **options):
        return self.api_route(path, methods, name=name, takes_request=True)

    def add_api_route(self, path, endpoint, *, methods=None, **options):
        self.api_route(path, methods or ["GET"], **options)(endpoint)

    def add_route(self, path, route=None, methods=None, name=None, *, endpoint=None, **options):
        self.route(path, methods, name)(route or endpoint)

    def add_api_websocket_route(self, path, endpoint, *arguments, **options):
        self.websocket(path, **options)(endpoint)

    def add_websocket_route(self, path, endpoint, name=None):
        self.route(path, ["WEBSOCKET"], name)(endpoint)

    def mount(self, path, app, name=None):
        self._add(Mount(path, app))

    def include_router(self, router, *, prefix="", dependencies=None, **options):
        if not _handlers.is_followed(router):
            self._keep(self._unfollowed, router)
            return
        inclusion = _web.Open(dependencies=dependencies or (), router=router)
        _handlers.hold(inclusion, inclusion.dependencies, router.dependencies)
        self._routes.include(self.prefix + prefix, router._routes, inclusion)
        self._keep(self._included, router)
        if router.lifespan_context or router.on_startup or router.on_shutdown or router._starting:
            self._starting[router] = None
        _handlers.hold(self, inclusion)

    def add_event_handler(self, event_type, func):
        (self.on_startup if event_type == "startup" else self.on_shutdown).append(func)
        _handlers.hold(self, func)
        return func

    def on_event(self, event_type):
        return lambda func: self.add_event_handler(event_type, func)

    def url_path_for(self, name, /, **parameters):
        return self._routes.path_of(name)

    def _start(self, application, stack):
        if self.lifespan_context is None:
            for handler in self.on_startup:
                handler()
            for handler in reversed(self.on_shutdown):
                stack.callback(handler)
        else:
            application._shared.update(
                _injection.enter(self.lifespan_context(application), stack, is_manager=True) or {}
            )
        for router in self._starting:
            router._start(application, stack)

    def _run_anything(self):
        _web.deliver(self, {"type": "http"})

    def __call__(self, scope, receive=None, send=None):
        if scope["type"] != "lifespan":
            self._route(scope, receive, send)

    def _route(self, scope, receive, send):
        def serve(route, inclusions, parameters):
            request = Request(scope)
            request.path_params = parameters
            dependencies = list(self.dependencies)
            for inclusion in inclusions:
                dependencies += [*inclusion.dependencies, *inclusion.router.dependencies]
            if isinstance(route, Mount):
                route._serve(request)
            else:
                _handlers.survive(_serve, route, request, dependencies)

        message = _web.message_in(scope)
        if "openapi" in vars(self) and (not message.is_known or message.path.endswith(".json")):
            self.openapi()
        self._routes.dispatch(message.method, scope.get("path", message.path), serve, self._try_unfollowed, self)

    def _try_unfollowed(self):
        _model.may_call("a library's router may call it", *self._unfollowed)
        for router in self._included:
            router._try_unfollowed()


class Application(Router):
    def __init__(self, debug=False, routes=None, middleware=None, exception_handlers=None, **options):
        Router.__init__(self, routes, **options)
        self.router = self
        self.state = State()
        self.dependency_overrides = {}
        self.user_middleware = list(middleware or ())
        self._shared = {}
        self._error_handlers = {}
        for handler in (exception_handlers or {}).values():
            self._keep(self._error_handlers, handler)
        for name in ("title", "version", "description", "openapi_schema"):
            setattr(self, name, _model.unknown("it describes the application"))

    def openapi(self):
        return _model.unknown("it describes the application")

    def add_middleware(self, middleware_class, *args, **keywords):
        _handlers.hold(self, middleware_class, keywords)
        # Leaving out a library's own keeps the list short, where a project adds many on conditions.
        if _handlers.is_followed(middleware_class):
            self.user_middleware.insert(0, Middleware(middleware_class, *args, **keywords))
        else:
            self._keep(self._error_handlers, (middleware_class, args, keywords))

    def middleware(self, middleware_type):
        def decorator(function):
            self.add_middleware(BaseHTTPMiddleware, dispatch=function)
            return function

        return decorator

    def add_exception_handler(self, kind, handler):
        return self._keep(self._error_handlers, handler)

    def exception_handler(self, kind):
        return lambda handler: self.add_exception_handler(kind, handler)

    def _run_anything(self):
        with LifespanManager(self):
            Router._run_anything(self)

    def __call__(self, scope, receive=None, send=None):
        if scope["type"] == "lifespan":
            self._start(self, scope.get("_stack") or contextlib.ExitStack())
            return
        state = State()
        state.__dict__.update(self._shared)
        application = self._route
        for middleware in reversed(self.user_middleware):
            application = middleware._around(application)
        _handlers.survive(application, {**scope, "app": self, "_state": state}, receive, send)
        for handler in self._error_handlers:
            _model.may_call("a web framework may call it", handler)


class LifespanManager:
    def __init__(self, app, *arguments, **options):
        self.app = app

    def __enter__(self):
        self._stack = contextlib.ExitStack()
        _web.deliver(self.app, {"type": "lifespan", "_stack": self._stack})
        return self

    def __exit__(self, *error):
        self._stack.close()
        return False

    __aenter__ = __enter__
    __aexit__ = __exit__


class TestClient(_web.Client):
    def __init__(self, app, base_url="", *arguments, headers=None, **options):
        _web.Client.__init__(self, app, base_url, headers, cookies=options.get("cookies"))
        self.follow_redirects = options.get("follow_redirects", True)

    __enter__ = LifespanManager.__enter__
    __exit__ = LifespanManager.__exit__

    def request(self, *arguments, **options):
        return threading._in_a_worker(_web.Client.request, self, *arguments, **options)

    def websocket_connect(self, url, *arguments, **options):
        return self.request("WEBSOCKET", url, **options)
