"""FastAPI's parameters: dependencies, and the values that it takes from a request."""

import contextlib
import inspect

import _asgi
import _handlers
import _model
import _pydantic
import _web

_SIMPLE = ("str", "int", "float", "bool")


class Depends:
    def __init__(self, dependency=None, *, use_cache=True, **options):
        self.dependency = dependency
        self.use_cache = use_cache
        self._parameters = _handlers.early_parameters(dependency)

    def __getattr__(self, name):
        """A handler that is an entry point of its own keeps its defaults, and uses them as what they stand for."""
        _web.unmodelled(name)
        injector = Injector(_asgi.Request({}), _asgi.BackgroundTasks(), contextlib.ExitStack())
        return getattr(injector._solve(self, _model.unknown("it is injected by its type")), name)


def _taken_from(source):
    return lambda default=..., **options: _pydantic.Field(default, source=source, **options)


Query = _taken_from("query")
Path = _taken_from("path")
Body = _taken_from("body")
Header = _taken_from("header")
Form = _taken_from("form")
File = _taken_from("file")
Cookie = _taken_from("elsewhere")


def is_generator(value):
    return _model.is_known(value) and (inspect.isgenerator(value) or inspect.isasyncgen(value))


def _finish(generator, error):
    if error is None:
        next(generator, None)
    else:
        _handlers.survive(generator.throw, error)


def enter(value, stack, is_manager=False):
    """What a function that yields gives. The rest of it runs when the stack is closed."""
    if is_generator(value):
        stack.push(lambda kind, error, traceback: _finish(value, error))
        return next(value, None)
    return stack.enter_context(value) if is_manager else value


class Injector:
    def __init__(self, request, tasks, stack):
        self._request = request
        self._message = request._message
        self._tasks = tasks
        self._stack = stack
        self._solved = {}
        self._is_valid = True

    def run(self, function, parameters, dependencies=()):
        for marker in dependencies:
            self._solve(marker, None)
        declared = [
            _pydantic.describe(name, default if has_default else ..., annotation)
            for name, kind, has_default, default, annotation in parameters or _model.parameters(function)
            if kind not in ("*", "**")
        ]
        # Dependencies run even when the request turns out to be invalid.
        was_valid, self._is_valid = self._is_valid, True
        given = {}
        for field in declared:
            for note in field.notes:
                if _model.is_known(note) and isinstance(note, Depends):
                    given[field.name] = self._solve(note, field.kind)
        plain = [field for field in declared if field.name not in given]
        is_embedded = len([field for field in plain if self._source(field) == "body"]) > 1
        for field in plain:
            given[field.name] = self._value(field, is_embedded)
        result = function(**given) if self._is_valid else None
        self._is_valid = was_valid and self._is_valid
        return result

    def _solve(self, marker, annotated):
        original = annotated if marker.dependency is None else marker.dependency
        if original not in self._solved or not marker.use_cache:
            function = getattr(self._request.app, "dependency_overrides", {}).get(original, original)
            parameters = marker._parameters if function is marker.dependency else None
            if _pydantic.describe("", ..., function).is_model:
                self._solved[original] = function(**self._message.query.to_dict())
            else:
                self._solved[original] = enter(self.run(function, parameters), self._stack)
        return self._solved[original]

    def _source(self, field):
        if field.name in self._request.path_params:
            return "path"
        if field.source is not None:
            return field.source
        if field.type_name == "UploadFile" or field.name in (self._message.files or ()):
            return "file"
        if field.is_structured:
            return "body" if self._message.files is not None or self._message.body is not None else "elsewhere"
        is_plain = field.type_name in _SIMPLE or (not field.is_required() and field.default is not None)
        return "query" if is_plain or field.name in self._message.query else "elsewhere"

    def _value(self, field, is_embedded):
        if field.kind is _asgi.Request:
            return self._request
        if field.kind is _asgi.BackgroundTasks:
            return self._tasks
        source = self._source(field)
        if source == "elsewhere" or (source == "file" and self._message.files is None):
            return _model.unknown("it comes with the request")
        value = self._find(field, source, is_embedded)
        if value is None and not field.is_required():
            return field.default_factory() if field.default_factory else field.default
        if source == "file" and value is not None:
            return _model.unknown("it is uploaded", truth=True) if field.type_name == "bytes" else value
        try:
            if value is not None:
                return _pydantic.convert(field.annotation, value, field)
        except _pydantic.Invalid:
            self._is_valid = False
            return None
        # Only a request that is known in full certainly lacks it.
        self._is_valid = self._is_valid and not self._message.is_known
        return _model.unknown("it comes with the request")

    def _find(self, field, source, is_embedded):
        message, name = self._message, field.alias or field.name
        if source == "path":
            return self._request.path_params.get(name, _model.unknown("it is part of the URL"))
        if source == "header":
            return message.headers.get(name if field.alias else name.replace("_", "-"))
        if source == "file":
            uploads = message.files.get(name)
            return uploads if uploads is None or field.is_structured else uploads[-1]
        if source == "body":
            # A dependency may take a part of the body too.
            if field.is_model and name not in field.kind.model_fields and name in (message.body or {}):
                is_embedded = True
            return (message.body or {}).get(name) if is_embedded or field.embed else message.body
        values = message.form if source == "form" else message.query
        if field.is_model:
            return values.to_dict()
        value = values.get(name)
        return [value] if field.is_structured and isinstance(value, str) else value
