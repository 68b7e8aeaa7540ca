"""Django REST framework's views and routers. Permissions never refuse a request here, so as to reach more."""

import _django_web
import _handlers
import _model
import _web

_STANDARD = (
    ("", "list", {"get": "list", "post": "create"}),
    ("<pk>/", "detail", {"get": "retrieve", "put": "update", "patch": "partial_update", "delete": "destroy"}),
)


class APIView(_django_web.View):
    __getattr__ = _web.Open.__getattr__

    def dispatch(self, request, *args, **keywords):
        for kind in ("authentication_classes", "permission_classes"):
            _model.may_call("a view may check the request with it", *getattr(type(self), kind, ()))
        for name in ("get", "post", "put", "patch", "delete"):
            handler = self._handler(name) if request.method == name.upper() else None
            if handler is not None:
                return handler(request, *args, **keywords)

    def _handler(self, method):
        return getattr(self, method) if hasattr(type(self), method) else None


class ViewSet(APIView):
    _model_calls = "list create retrieve update partial_update destroy"

    @classmethod
    def as_view(cls, actions=None, **attributes):
        return _django_web._ClassView(cls, {"_actions": actions or {}, **attributes})

    def _handler(self, method):
        self.action = self._actions.get(method)
        return APIView._handler(self, self.action) if self.action else None


def api_view(http_method_names=None):
    return lambda function: function


def policy(classes):
    return lambda function: function


def action(methods=None, detail=None, url_path=None, url_name=None, **options):
    def decorator(function):
        name = function.__name__
        route = f"{'<pk>/' if detail else ''}{url_path or name}/"
        actions = {method.lower(): name for method in methods or ["get"]}
        function._model_route = (route, url_name or name.replace("_", "-"), actions)
        return function

    return decorator


class Router(_web.Open):
    def __init__(self, *arguments, **options):
        self.urls = []

    def register(self, prefix, viewset, basename=None):
        if not _handlers.is_followed(viewset):
            self.urls.append(_django_web.path(f"{prefix}/<path:rest>", _generic(viewset)))
            return
        members = [each for cls in viewset.__mro__ if cls is not object for each in vars(cls).values()]
        extra = [each._model_route for each in members if _model.has_signature(each) and hasattr(each, "_model_route")]
        for route, name, actions in (*extra, *_STANDARD):
            self.urls.append(_django_web.path(f"{prefix}/{route}", viewset.as_view(actions), name=f"{basename}-{name}"))
        _handlers.hold(self, viewset)


def _generic(viewset):
    """A view set whose actions are the library's own, and call any of its hooks."""
    part = _handlers.opaque(viewset)
    return part.dispatch
