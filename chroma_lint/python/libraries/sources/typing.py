import collections
import sys

import _model


def cast(kind, value):
    return value


def NewType(name, base):
    return lambda value: value


def get_type_hints(owner, globalns=None, localns=None, **options):
    if not isinstance(owner, type):
        names = getattr(owner, "__globals__", {})
        return _resolved(getattr(owner, "__annotations__", {}), globalns or names, localns)
    hints = {}
    for cls in owner.__mro__[::-1]:
        names = vars(sys.modules[cls.__module__]) if cls.__module__ in sys.modules else {}
        hints.update(_resolved(vars(cls).get("__annotations__", {}), globalns or names, localns))
    return hints


def _resolved(hints, names, more_names):
    def resolve(text):
        if _model.is_true("(" in text):
            return eval(text, names)
        found = (more_names or {}).get(text) or names.get(text)
        return found or _model.unknown("it is an annotation in quotes", doubtful=True, lost=True)

    return {name: resolve(hint) if _model.is_true(isinstance(hint, str)) else hint for name, hint in hints.items()}


def _annotations_of(function):
    hints = {name: hint for name, _, _, _, hint in _model.parameters(function) if hint is not None}
    result = _model.return_annotation(function)
    return hints if result is None else {**hints, "return": result}


class _NamedTupleType(type):
    def __init__(cls, name, bases, namespace):
        if "__annotations__" in namespace and not cls._fields:
            fields = tuple(namespace["__annotations__"])
            cls._declare(fields, {field: namespace[field] for field in fields if field in namespace})

    def __call__(cls, /, *args, **keywords):
        if cls is NamedTuple:
            return collections.namedtuple(args[0], [name for name, _ in args[1]] if args[1:] else list(keywords))
        return super().__call__(*args, **keywords)


class NamedTuple(collections._Record, metaclass=_NamedTupleType):
    pass


class _TypedDictType(type):
    def __call__(cls, /, *args, **keywords):
        return dict if cls is TypedDict else dict(*args, **keywords)


class TypedDict(metaclass=_TypedDictType):
    pass


def get_origin(hint):
    return getattr(hint, "__origin__", None)


def get_args(hint):
    return getattr(hint, "__args__", ())
