"""The functions that tell kinds of object apart are modelled in code."""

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
    empty = return_annotation = _Empty

    def __init__(self, parameters=(), **options):
        self.parameters = {parameter.name: parameter for parameter in parameters or ()}

    def replace(self, *, parameters=None, **options):
        return self if parameters is None else Signature(parameters)

    def bind(self, /, *args, **keywords):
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

    bind_partial = bind


def signature(function, **options):
    if not _model.has_signature(function):
        return _model.unknown("it is the signature of a library's function", doubtful=True, truth=True)
    return Signature(
        Parameter(name, kind, default=default if has_default else _Empty, annotation=_Empty if hint is None else hint)
        for name, kind, has_default, default, hint in _model.parameters(function)
    )


def getmembers(owner, predicate=None):
    members = [(name, getattr(owner, name)) for name in dir(owner) if name not in ("__doc__", "__spec__")]
    return [(name, member) for name, member in members if predicate is None or predicate(member)]


def unwrap(function):
    while _model.is_known(function) and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function
