"""Django's URLs, views and test client."""

import importlib

import _django
import _handlers
import _model
import _routing
import _web


class _Include:
    def __init__(self, patterns):
        self.patterns = patterns


class _Path:
    def __init__(self, route, view, kwargs=None, name=None):
        self.route = route
        self.view = view
        self.defaults = kwargs or {}
        self.name = name
        _handlers.hold(self, view)


path = _Path


def re_path(route, view, kwargs=None, name=None):
    return _Path(_routing.from_expression(route), view, kwargs, name)


def include(source, namespace=None):
    source = source[0] if isinstance(source, tuple) and _model.is_known(source) else source
    if _model.is_known(source) and isinstance(source, str):
        source = importlib.import_module(source)
    return _Include(source if not _model.is_known(source) or isinstance(source, list) else source.urlpatterns)


def _table(patterns, unfollowed):
    routes = _routing.Routes()
    if not _model.is_known(patterns):
        unfollowed.append(patterns)
        return routes
    for each in patterns:
        if not _handlers.is_followed(each):
            unfollowed.append(each)
        elif _model.is_known(each.view) and isinstance(each.view, _Include):
            routes.include(each.route, _table(each.view.patterns, unfollowed), None)
        else:
            routes.add(each.route, each, None, each.name)
    return routes


def _root(unfollowed):
    _django.setup()
    return _table(include(_django.settings.ROOT_URLCONF).patterns, unfollowed)


def reverse(viewname, *arguments, **options):
    return _root([]).path_of(viewname)


def redirect(to, *arguments, **options):
    is_url = _model.is_known(to) and isinstance(to, str) and "/" in to
    return _web.redirect(to if is_url else _model.unknown("it is the URL of a view", doubtful=True))


class View:
    _model_calls = _web.METHODS

    def __init__(self, **attributes):
        self.__dict__.update(attributes)

    @classmethod
    def as_view(cls, **attributes):
        return _ClassView(cls, attributes)

    def dispatch(self, request, *args, **keywords):
        return _web.call_by_method(self, request.method, request, *args, **keywords)


class _ClassView:
    def __init__(self, cls, attributes):
        self.view_class = cls
        self._attributes = attributes

    def __call__(self, request, *args, **keywords):
        view = self.view_class(**self._attributes)
        view.request, view.args, view.kwargs = request, args, keywords
        return view.dispatch(request, *args, **keywords)


class Client(_web.Client):
    def __init__(self, *arguments, headers=None, **options):
        _web.Client.__init__(self, None, "", headers)

    def get(self, path, data=None, *arguments, **options):
        return self.request("GET", path, params=data, **options)

    def post(self, path, data=None, *arguments, **options):
        return self.request("POST", path, data=data, **options)

    def put(self, path, data=None, *arguments, **options):
        return self.request("PUT", path, data=data, **options)

    def patch(self, path, data=None, *arguments, **options):
        return self.request("PATCH", path, data=data, **options)

    generic = _web.Client.request

    def _deliver(self, message):
        unfollowed = []
        routes = _root(unfollowed)
        request = _web.Open(method=message.method, path=message.path, GET=message.query, POST=message.form)
        request.query_params = message.query
        request.data = message.form if message.body is None else message.body
        # Django's own middleware only ever refuses a request, which is left out so as to reach more.
        for name in _django.settings.MIDDLEWARE:
            if _django.is_in_project(name.rpartition(".")[0]):
                _handlers.survive(_model.resolve(name)(lambda request: _model.unknown("it is a response")), request)

        def serve(route, through, parameters):
            route.view(request, **{**parameters, **route.defaults})

        def otherwise():
            _model.may_call("a library's router may call it", *unfollowed)

        _handlers.survive(routes.dispatch, message.method, message.path, serve, otherwise, self)


class Site:
    """The whole project, as the application that a server or another library's test client is handed."""

    def __init__(self):
        _django.setup()
        _handlers.hold(self, _django.ways_in())

    def __call__(self, environ, *arguments):
        Client()._deliver(_web.message_in(environ))

    def _run_anything(self):
        Client()._run_anything()
