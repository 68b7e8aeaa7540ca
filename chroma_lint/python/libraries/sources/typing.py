import collections

import _model


def cast(kind, value):
    return value


def NewType(name, base):
    return lambda value: value


def get_type_hints(owner, *arguments, **options):
    hints = {}
    for cls in owner.__mro__[::-1] if isinstance(owner, type) else ():
        hints.update(vars(cls).get("__annotations__", {}))
    return (
        hints
        if isinstance(owner, type)
        else {name: hint for name, _, _, _, hint in _model.parameters(owner) if hint is not None}
    )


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
