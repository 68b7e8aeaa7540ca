"""attrs, in its old and new spellings."""

import _handlers
import _model
import _pydantic

_NOTHING = object()


class Factory:
    def __init__(self, factory, takes_self=False):
        self.factory = factory
        self.takes_self = takes_self


class field:
    def __init__(
        self, default=_NOTHING, validator=None, *, factory=None, converter=None, init=True, alias=None, **options
    ):
        self._default = default if factory is None else Factory(factory)
        self._validators = [] if validator is None else list(validator) if isinstance(validator, list) else [validator]
        self.converter = converter
        self.init = init
        self.alias = alias
        self.kw_only = options.get("kw_only", False)

    def default(self, method):
        self._default = Factory(method, takes_self=True)
        return method

    def validator(self, method):
        self._validators.append(method)
        return method

    def _value(self, instance, given):
        if self.init and self.alias in given:
            value = given[self.alias]
        elif _model.is_known(self._default) and isinstance(self._default, Factory):
            value = self._default.factory(instance) if self._default.takes_self else self._default.factory()
        elif self._default is _NOTHING:
            return _model.unknown(f"no argument is passed for {self.alias}", doubtful=True) if self.init else _NOTHING
        else:
            value = self._default
        return value if self.converter is None else self.converter(value)


def _fields(cls):
    found = {}
    for base in reversed(cls.__mro__):
        found.update(vars(base).get("_attrs_fields", {}))
    return found


def _initialise(self, /, *args, **keywords):
    fields = _fields(type(self))
    positional = [each.alias for each in fields.values() if each.init and not each.kw_only]
    given = {**dict(zip(positional, args)), **keywords}
    if hasattr(self, "__attrs_pre_init__"):
        self.__attrs_pre_init__()
    for name, each in fields.items():
        value = each._value(self, given)
        if value is not _NOTHING:
            object.__setattr__(self, name, value)
    for name, each in fields.items():
        for validator in each._validators:
            if _handlers.is_followed(validator):
                validator(self, each, getattr(self, name))
    if hasattr(self, "__attrs_post_init__"):
        self.__attrs_post_init__()


def _is_field(value):
    return _model.is_known(value) and isinstance(value, field)


def define(cls=None, *, auto_attribs=True, init=None, **options):
    if cls is None:
        return lambda cls: define(cls, auto_attribs=auto_attribs, init=init)
    members = vars(cls)
    names = [
        *(members.get("__annotations__", {}) if auto_attribs else ()),
        *[name for name in members if _is_field(members[name])],
    ]
    cls._attrs_fields = {}
    for name in dict.fromkeys(names):
        if _is_class_variable(members.get("__annotations__", {}).get(name)):
            continue
        declared = members.get(name, _NOTHING)
        each = cls._attrs_fields[name] = declared if _is_field(declared) else field(declared)
        each.name, each.alias = name, each.alias or name.lstrip("_")
        if declared is not _NOTHING:
            delattr(cls, name)
    cls.__attrs_init__ = _initialise
    if init is not False and "__init__" not in members:
        cls.__init__ = _initialise
    return cls


def _is_class_variable(annotation):
    return _pydantic.describe("", ..., annotation).type_name == "ClassVar"


def s(maybe_cls=None, *, auto_attribs=False, **options):
    return define(maybe_cls, auto_attribs=auto_attribs, **options)


def evolve(instance, /, **changes):
    kept = {each.alias: getattr(instance, name) for name, each in _fields(type(instance)).items() if each.init}
    return type(instance)(**{**kept, **changes})


def asdict(instance, *arguments, **options):
    values = {name: getattr(instance, name) for name in _fields(type(instance))}
    return {
        name: asdict(value) if _model.is_known(value) and hasattr(type(value), "_attrs_fields") else value
        for name, value in values.items()
    }
