"""The functions that tell kinds of object apart are modelled in code."""

import collections
import inspect
import sys

import _model


class _Empty:
    pass


class Parameter:
    POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, KEYWORD_ONLY, VAR_POSITIONAL, VAR_KEYWORD = (
        "positional",
        "either",
        "keyword",
        "*",
        "**",
    )
    empty = _Empty

    def __init__(self, name, kind, *, default=_Empty, annotation=_Empty):
        self.name, self.kind, self.default, self.annotation = name, kind, default, annotation

    def replace(self, **changes):
        return Parameter(**{**vars(self), **changes})


class BoundArguments:
    def __init__(self, signature, arguments):
        self.signature = signature
        self.arguments = arguments

    def apply_defaults(self):
        for name, parameter in self.signature.parameters.items():
            if parameter.default is not _Empty:
                self.arguments.setdefault(name, parameter.default)

    def _split(self):
        args, keywords, by_position = [], {}, True
        for name, parameter in self.signature.parameters.items():
            by_position = by_position and name in self.arguments and parameter.kind not in ("keyword", "**")
            if by_position:
                args += self.arguments[name] if parameter.kind == "*" else [self.arguments[name]]
            elif name in self.arguments:
                keywords.update(self.arguments[name] if parameter.kind == "**" else {name: self.arguments[name]})
        return tuple(args), keywords

    args = property(lambda self: self._split()[0])
    kwargs = property(lambda self: self._split()[1])


class Signature:
    empty = _Empty

    def __init__(self, parameters=(), *, _function=None, **options):
        self.parameters = {parameter.name: parameter for parameter in parameters or ()}
        self._function = _function

    @property
    def return_annotation(self):
        hint = _model.return_annotation(self._function)
        return _Empty if hint is None else hint

    def replace(self, *, parameters=None, **options):
        return self if parameters is None else Signature(parameters)

    def bind_partial(self, /, *args, **keywords):
        args, arguments = list(args), {}
        for name, parameter in self.parameters.items():
            if parameter.kind == "*":
                arguments[name], args = tuple(args), []
            elif parameter.kind == "**":
                arguments[name] = keywords
            elif args and parameter.kind != "keyword":
                arguments[name] = args.pop(0)
            elif name in keywords:
                arguments[name] = keywords.pop(name)
        return BoundArguments(self, arguments)

    def bind(self, /, *args, **keywords):
        bound = self.bind_partial(*args, **keywords)
        for name, parameter in self.parameters.items():
            if parameter.default is _Empty and name not in bound.arguments:
                _model.fail("TypeError", "an argument is missing")
        return bound


def signature(function, **options):
    if not _model.has_signature(function):
        return _model.unknown("it is the signature of a library's function", doubtful=True, truth=True)
    parameters = [
        Parameter(name, kind, default=default if has_default else _Empty, annotation=_Empty if hint is None else hint)
        for name, kind, has_default, default, hint in _model.parameters(function)
    ]
    return Signature(parameters, _function=function)


def getmembers(owner, predicate=None):
    members = [(name, getattr(owner, name)) for name in dir(owner) if name not in ("__doc__", "__spec__")]
    return [(name, member) for name, member in members if predicate is None or predicate(member)]


def unwrap(function):
    while _model.is_known(function) and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function


def getmodule(owner, filename=None):
    return owner if inspect.ismodule(owner) else sys.modules.get(owner.__module__)


def getmro(cls):
    return cls.__mro__


def getattr_static(owner, name, *default):
    classes = owner.__mro__ if isinstance(owner, type) else (owner, *type(owner).__mro__)
    for holder in classes:
        if name in vars(holder):
            return vars(holder)[name]
    return getattr(owner, name, *default)


def getfullargspec(function):
    if not _model.has_signature(function):
        return signature(function)
    parameters = list(signature(getattr(function, "__func__", function)).parameters.values())

    def names(*kinds):
        return [each.name for each in parameters if each.kind in kinds]

    defaults = {each.name: each.default for each in parameters if each.default is not _Empty}
    return FullArgSpec(
        names("positional", "either"),
        next(iter(names("*")), None),
        next(iter(names("**")), None),
        tuple([defaults[name] for name in names("positional", "either") if name in defaults]) or None,
        names("keyword"),
        {name: defaults[name] for name in names("keyword") if name in defaults} or None,
        {each.name: each.annotation for each in parameters if each.annotation is not _Empty},
    )


FullArgSpec = collections.namedtuple("FullArgSpec", "args varargs varkw defaults kwonlyargs kwonlydefaults annotations")
