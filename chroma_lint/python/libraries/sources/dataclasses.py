"""`dataclass` itself is modelled in code."""

import _model


class _Absent:
    pass


MISSING = _Absent()
KW_ONLY = _Absent()


class InitVar:
    pass


class FrozenInstanceError(AttributeError):
    pass


class Field:
    default = default_factory = MISSING
    init = True
    metadata = {}

    def __init__(self, **options):
        self.__dict__.update(options)

    def __get__(self, instance, owner=None):
        return self.default


field = Field


class _OfClass:
    def __init__(self, compute):
        self.compute = compute

    def __get__(self, instance, owner):
        return self.compute(owner)


__match_args__ = _OfClass(_model.positional)
__dataclass_fields__ = _OfClass(_model.fields)


def __eq__(self, other):
    return type(self) is type(other) and astuple(self) == astuple(other)


def _hash(self):
    return hash((type(self).__name__, *[getattr(self, each.name) for each in fields(self)]))


def _initialiser(cls):
    return lambda self, /, *args, **keywords: _model.initialise(cls, self, *args, **keywords)


def fields(value):
    return tuple(value.__dataclass_fields__.values())


def asdict(instance, *, dict_factory=dict):
    plain = _model.as_plain(instance)
    return plain if dict_factory is dict else dict_factory(list(plain.items()))


def astuple(instance):
    return tuple(getattr(instance, each.name) for each in fields(instance))


def replace(instance, /, **changes):
    if not _model.is_known(instance):
        return _model.derived(instance)
    kept = {each.name: getattr(instance, each.name) for each in fields(instance) if each.init}
    return type(instance)(**{**kept, **changes})
