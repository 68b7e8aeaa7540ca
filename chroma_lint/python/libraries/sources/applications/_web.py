"""What web frameworks share: a request, a client that sends one in-process, and registering routes."""

import json

import _handlers
import _model
import _routing

METHODS = "get post put patch delete head options"
_SET_BY_CLIENTS = ("host", "user-agent", "accept", "accept-encoding", "content-type", "content-length", "cookie")


def unmodelled(name):
    if name.startswith(("_", "pytest")):
        raise AttributeError(name)
    return _model.unknown("it belongs to a web framework")


def opaque_part(owner, name):
    """An attribute through which a test could get at the handlers."""
    if name.startswith(("__", "_model", "_click", "pytest")):
        raise AttributeError(name)
    return _handlers.opaque(owner)


class Open:
    """An object of which only some attributes are modelled."""

    def __init__(self, **attributes):
        self.__dict__.update(attributes)

    def __getattr__(self, name):
        return unmodelled(name)


class Values(Open):
    """A query or a form."""

    def __init__(self, entries):
        self._entries = entries

    def get(self, key, default=None, type=None):
        value = self._entries.get(key)
        return default if value is None else value if type is None else type(value)

    def __getitem__(self, key):
        return self._entries[key]

    def __contains__(self, key):
        return self.get(key) is not None

    def __iter__(self):
        return iter(self._entries)

    def __len__(self):
        return len(self._entries)

    def keys(self):
        return self._entries.keys()

    def items(self):
        return self._entries.items()

    def to_dict(self, flat=True):
        return dict(self._entries)


class Headers(Values):
    def __init__(self, entries):
        self._entries = {name: _model.unknown("a test client sets this header") for name in _SET_BY_CLIENTS}
        for name, value in entries.items():
            self._entries[name.lower()] = value

    def get(self, key, default=None, type=None):
        return Values.get(self, key.lower(), default, type)

    def __getitem__(self, key):
        return self._entries[key.lower()]


class Message:
    """What a client sends. `is_known` is false where something may send anything."""

    def __init__(self, method, path, query, headers, body, form, is_known=True):
        self.method = method
        self.path = path
        self.query = Values(query)
        self.headers = Headers(headers)
        self.body = body
        self.form = Values(form)
        self.is_known = is_known
        self.cookies = _model.unknown("an earlier response may have set this cookie")
        self.files = None
        """Each field's uploads, where they are known."""


def any_message():
    def anything():
        return _model.unknown("it comes with a request that isn't known", doubtful=True)

    return Message(anything(), anything(), anything(), anything(), anything(), anything(), is_known=False)


def _as_text(entries):
    if not _model.is_known(entries):
        return entries
    pairs = dict(entries).items()
    return {key: str(value) if isinstance(value, (int, float)) else value for key, value in pairs if value is not None}


def _uploads(files, form):
    """httpx takes `files`, as (name, content, type). Werkzeug takes them in the form, as (content, name, type)."""
    if not (_model.is_known(files) and _model.is_known(form)):
        return None
    found = {}
    given = [(key, value, 0) for key, value in (files.items() if isinstance(files, dict) else files)]
    for key, value, position in given + [(key, value, 1) for key, value in form.items()]:
        if not _model.is_known(key) or (_model.is_known(value) and isinstance(value, list)):
            return None
        if _model.is_known(value) and isinstance(value, tuple) and len(value) > 1:
            described = {"content_type": value[2], "mimetype": value[2]} if len(value) > 2 else {}
            found.setdefault(key, []).append(Open(filename=value[position], **described))
        elif not (position and _model.is_known(value) and isinstance(value, str)):
            found.setdefault(key, []).append(Open())
    return found


_MAX_REDIRECTS = 3
_redirects = None
"""While a client that follows them waits for its response."""


def redirect(url=None, *arguments, location=None, redirect_to=None, **options):
    if _redirects is not None:
        _redirects.append(str(url or location or redirect_to))
    return _model.unknown("it is a response", truth=True)


class Client(Open):
    """A subclass supplies `_deliver(message)`."""

    follow_redirects = False

    def __init__(self, application, base_url="", headers=None, auth=None, cookies=None):
        self._has_cookies = cookies is not None
        self.app = self.application = application
        self.headers = dict(headers or {})
        self.auth = auth
        self._base = base_url
        self._is_a_test_client = True
        _handlers.hold(self, application)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def __aenter__(self):
        return self.__enter__()

    def __aexit__(self, *error):
        return self.__exit__(*error)

    @property
    def cookies(self):
        self._has_cookies = True
        return _model.unknown("it holds a client's cookies")

    @cookies.setter
    def cookies(self, cookies):
        self._has_cookies = True

    def _run_anything(self):
        self._deliver(any_message())

    def request(self, method, url="/", *, params=None, headers=None, data=None, content=None, auth=None, **options):
        path, query = _routing.split_url(options.get("path", url))
        if self._base and not (_model.is_known(path) and "://" in path):
            path = f"{self._base}/{path}"
        given = params or options.get("query_string") or options.get("query_params") or {}
        query.update(_routing.split_url(f"?{given}")[1] if isinstance(given, str) else _as_text(given))
        headers = {**self.headers, **dict(headers or {})}
        if auth or self.auth:
            headers["authorization"] = _model.unknown("it holds credentials", truth=True)
        body, form = options.get("json"), {}
        if content is None and isinstance(data, dict):
            form = _as_text(data)
        elif content is not None or data is not None:
            body = _handlers.survive(json.loads, data if content is None else content)
            form = _model.unknown("it is the text of a request")
        message = Message(method, path, query, headers, body, form)
        if not (self._has_cookies or "cookies" in options or "cookie" in headers or "Cookie" in headers):
            message.cookies = {}
        message.files = _uploads(options.get("files") or {}, form)
        self._has_cookies = True
        if options.get("follow_redirects", options.get("follow", self.follow_redirects)):
            self._deliver_and_follow(message, {**options, "headers": headers, "data": data, "content": content})
        else:
            self._deliver(message)
        return _model.unknown("it is a response", truth=True)

    def _deliver_and_follow(self, message, options):
        global _redirects
        outer = _redirects
        _redirects = found = []
        try:
            self._deliver(message)
        finally:
            _redirects = outer
        for url in found:
            self._follow(message.method, url, {**options, "path": url})

    def _follow(self, method, url, options):
        hops = options["_hops"] = options.get("_hops", 0) + 1
        if hops > _MAX_REDIRECTS:
            _model.may_call("a long chain of redirects may lead there", self)
            return
        # Whether the method is kept depends on the status.
        self.request(method if _model.perhaps("a redirect may keep the method") else "GET", url, **options)

    stream = request

    def get(self, url="/", **options):
        return self.request("GET", url, **options)

    def post(self, url="/", **options):
        return self.request("POST", url, **options)

    def put(self, url="/", **options):
        return self.request("PUT", url, **options)

    def patch(self, url="/", **options):
        return self.request("PATCH", url, **options)

    def delete(self, url="/", **options):
        return self.request("DELETE", url, **options)

    def head(self, url="/", **options):
        return self.request("HEAD", url, **options)

    def options(self, url="/", **options):
        return self.request("OPTIONS", url, **options)

    def send(self, *arguments, **options):
        self._run_anything()
        return _model.unknown("it is a response", truth=True)

    def _deliver(self, message):
        scope = {"type": "http", "_message": message, "method": message.method, "path": message.path}
        deliver(self.app, scope)


def deliver(application, scope):
    """Calls an application, or whatever the project wraps around one, as a server does."""
    rest = _model.unknown("it belongs to a server")
    scope = {**rest, **scope}
    application = _handlers.wrapped(application) or application
    if _handlers.is_followed(application):
        _handlers.deliver(application, scope, rest, rest)
    else:
        _model.may_call("a library's application stands in front of it", application)


def message_in(scope):
    return scope["_message"] if isinstance(scope, dict) and "_message" in scope else any_message()


class Transport:
    def __init__(self, app, *arguments, **options):
        self._application = app


class HttpxClient(Client):
    def __init__(self, *, app=None, transport=None, base_url="", headers=None, auth=None, **options):
        Client.__init__(
            self, transport._application if app is None else app, base_url, headers, auth, options.get("cookies")
        )
        self.follow_redirects = options.get("follow_redirects")


def serve(app, *, factory=False, **options):
    application = _model.resolve(app) if isinstance(app, str) else app
    application = application() if factory else application
    if _handlers.is_followed(application) and hasattr(application, "_run_anything"):
        application._run_anything()
    else:
        _model.may_call("a server may call it", application)


class Server(Open):
    """uvicorn's, and its configuration."""

    def __init__(self, app=None, *arguments, config=None, factory=False, **options):
        self.config = config or app
        self._serve = self.config._serve if isinstance(self.config, Server) else lambda: serve(app, factory=factory)

    def run(self, *arguments, **options):
        self._serve()

    serve = run


class Endpoint:
    """A route's `function`, with its decorator's `options` and any `parameters` that were read early."""


def _decorator_for(method):
    methods = [method]
    return lambda self, path, **options: self._routes.decorator(self, self.prefix + path, methods, options)


class Registry:
    """The decorators that register a route. A subclass supplies `_routes` and `prefix`."""

    get = _decorator_for("GET")
    post = _decorator_for("POST")
    put = _decorator_for("PUT")
    patch = _decorator_for("PATCH")
    delete = _decorator_for("DELETE")
    head = _decorator_for("HEAD")
    options = _decorator_for("OPTIONS")
    websocket = _decorator_for("WEBSOCKET")
    __getattr__ = opaque_part

    def route(self, path, methods=("GET",), **options):
        return self._routes.decorator(self, self.prefix + path, methods, options)

    def _keep(self, handlers, function):
        handlers[function] = None
        _handlers.hold(self, function)
        return function


def call_by_method(view, method, /, *arguments, **keywords):
    """Runs the method of a class-based view that is named like the request's."""
    for name in ("get", "post", "put", "patch", "delete", "head", "options"):
        if method == name.upper() and hasattr(view, name):
            return getattr(view, name)(*arguments, **keywords)
