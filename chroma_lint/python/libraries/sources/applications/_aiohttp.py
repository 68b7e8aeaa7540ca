"""aiohttp's server: applications, routes, middleware, start-up signals and the test client."""

import contextlib
import functools
import inspect
import unittest

import _handlers
import _injection
import _model
import _routing
import _web


class AppKey:
    def __init__(self, name, kind=None):
        pass

    def __class_getitem__(cls, kind):
        return cls


class _Storing(_web.Open):
    """Applications and requests are also mappings."""

    def __getitem__(self, key):
        return self._state[key]

    def __setitem__(self, key, value):
        self._state[key] = value

    def __contains__(self, key):
        return key in self._state

    def get(self, key, default=None):
        return self._state.get(key, default)

    def update(self, *entries, **more):
        self._state.update(*entries, **more)

    def setdefault(self, key, default=None):
        return self._state.setdefault(key, default)


class Request(_Storing):
    def json(self, **options):
        return self._message.body

    def post(self):
        return self._message.form


class View:
    _model_calls = _web.METHODS

    def __init__(self, request):
        self.request = request


class RouteDef:
    def __init__(self, method, path, handler, *, name=None, **options):
        self.method = method
        self.path = path
        self.handler = handler
        self.name = name


get = functools.partial(RouteDef, "GET")
post = functools.partial(RouteDef, "POST")
put = functools.partial(RouteDef, "PUT")
patch = functools.partial(RouteDef, "PATCH")
delete = functools.partial(RouteDef, "DELETE")
view = functools.partial(RouteDef, "*")


def _decorator_for(method):
    return lambda self, path, **options: self.route(method, path, **options)


class RouteTableDef(_web.Open):
    def __init__(self):
        self._routes = []

    def __iter__(self):
        return iter(self._routes)

    def route(self, method, path, **options):
        def decorator(handler):
            self._routes.append(RouteDef(method, path, handler, **options))
            return handler

        return decorator

    get = _decorator_for("GET")
    post = _decorator_for("POST")
    put = _decorator_for("PUT")
    patch = _decorator_for("PATCH")
    delete = _decorator_for("DELETE")
    head = _decorator_for("HEAD")
    options = _decorator_for("OPTIONS")
    view = _decorator_for("*")


def _pattern(path):
    """The usual expressions become converters. From any other on, the path may be anything."""
    for expression, converter in ((r"\d+", ":digits"), (r"\w+", ""), ("[^/]+", ""), (".*", ":path"), (".+", ":path")):
        path = path.replace(f":{expression}}}", f"{converter}}}")
    known, colon, _ = path.replace(":digits}", "}").replace(":path}", "}").partition(":")
    if not _model.is_true(colon and "{" in known):
        return path
    return known.rpartition("{")[0] + _model.unknown("it is matched by a regular expression")


def _adder_for(method):
    return lambda self, path, handler, **options: self.add_route(method, path, handler, **options)


class Router(_web.Open):
    def __init__(self, application):
        self._application = application
        self._routes = _routing.Routes()
        self._unfollowed = {}

    def __getattr__(self, name):
        return _web.opaque_part(self._application, name)

    def add_route(self, method, path, handler, *, name=None, **options):
        self._routes.add(_pattern(path), handler, None if method == "*" else [method], name)
        _handlers.hold(self._application, handler)
        return _model.unknown("it is a route", truth=True)

    def add_routes(self, routes):
        for each in routes:
            if _handlers.is_followed(each):
                self.add_route(each.method, each.path, each.handler, name=each.name)
            else:
                self._unfollowed[each] = None

    def add_resource(self, path, *, name=None):
        return _web.Open(add_route=lambda method, handler, **options: self.add_route(method, path, handler))

    def add_static(self, *arguments, **options):
        pass

    add_get = _adder_for("GET")
    add_post = _adder_for("POST")
    add_put = _adder_for("PUT")
    add_patch = _adder_for("PATCH")
    add_delete = _adder_for("DELETE")
    add_head = _adder_for("HEAD")
    add_options = _adder_for("OPTIONS")
    add_view = _adder_for("*")


def middleware(function):
    return function


class _Handlers(list):
    def __init__(self, application, handlers=()):
        self._application = application
        self.extend(handlers)

    def append(self, handler):
        list.append(self, handler)
        _handlers.hold(self._application, handler)

    def extend(self, handlers):
        for handler in handlers:
            self.append(handler)


class Application(_Storing):
    def __init__(self, *, middlewares=(), **options):
        self._state = {}
        self._inner = {}
        self.router = Router(self)
        self.middlewares = _Handlers(self, middlewares)
        for name in ("on_startup", "on_shutdown", "on_cleanup", "on_response_prepare", "cleanup_ctx"):
            setattr(self, name, _Handlers(self))

    def add_routes(self, routes):
        self.router.add_routes(routes)

    def add_subapp(self, prefix, subapp):
        self._inner[subapp] = None
        self.router._routes.include(prefix, subapp.router._routes, subapp)
        _handlers.hold(self, subapp)

    def _start(self, stack):
        for handler in reversed(self.on_cleanup):
            stack.callback(handler, self)
        for context in self.cleanup_ctx:
            _injection.enter(context(self), stack, is_manager=True)
        for handler in self.on_startup:
            handler(self)
        for inner in self._inner:
            inner._start(stack)
        for handler in reversed(self.on_shutdown):
            stack.callback(handler, self)

    def _run_anything(self):
        with TestClient(self):
            self._serve(_web.any_message())

    def _serve(self, message):
        def serve(handler, through, parameters):
            applications = [self, *through]
            request = Request(_message=message, _state={}, app=applications[-1], match_info=parameters)
            request.__dict__.update(method=message.method, path=message.path, headers=message.headers)
            request.query, request.rel_url = message.query, _web.Open(path=message.path, query=message.query)
            request.config_dict = {key: value for each in applications for key, value in each._state.items()}
            handler = functools.partial(_call_handler, handler)
            for each in reversed([each for application in applications for each in application.middlewares]):
                handler = _inside(each, handler)
            _handlers.survive(handler, request)
            _model.may_call("aiohttp may call it", *self.on_response_prepare)

        def otherwise():
            _model.may_call("a library's route may call it", *self.router._unfollowed, *self.middlewares)

        self.router._routes.dispatch(message.method, message.path, serve, otherwise, self)


def _call_handler(handler, request):
    if not inspect.isclass(handler):
        return handler(request)
    if _handlers.is_followed(handler):
        return _web.call_by_method(handler(request), request.method)
    return _model.may_call("a library's view may call it", handler)


def _inside(middleware, handler):
    if _handlers.is_followed(middleware):
        return lambda request: middleware(request, handler)
    _model.may_call("a library's middleware may call it", middleware)
    return handler


def run_app(app, **options):
    app._run_anything()


class TestServer(_web.Open):
    def __init__(self, app, *arguments, **options):
        self.app = app
        self._stack = None

    def start_server(self, *arguments, **options):
        if self._stack is None:
            self._stack = contextlib.ExitStack()
            self.app._start(self._stack)
        return self

    def close(self, *error):
        if self._stack is not None:
            self._stack.close()

    def make_url(self, path):
        """Whatever is given the address may send anything there."""
        self.app._serve(_web.any_message())
        return _model.unknown("it is the address of a test server", truth=True)

    def __getattr__(self, name):
        return self.make_url("") if name in ("port", "host") else _web.unmodelled(name)

    __enter__ = __aenter__ = start_server
    __exit__ = __aexit__ = close


class TestClient(_web.Client):
    def __init__(self, server, *, headers=None, **options):
        self.server = server if isinstance(server, TestServer) else TestServer(server)
        _web.Client.__init__(self, self.server.app, "", headers, cookies=options.get("cookies"))

    def start_server(self):
        self.server.start_server()
        return self

    def close(self, *error):
        self.server.close()

    __enter__ = start_server
    __exit__ = close
    ws_connect = _web.Client.get

    def _deliver(self, message):
        self.app._serve(message)


class AioHTTPTestCase(unittest.TestCase):
    def asyncSetUp(self):
        self.app = self.get_application()
        self.server = TestServer(self.app)
        self.client = TestClient(self.server).start_server()

    def asyncTearDown(self):
        self.client.close()
