"""pydantic, in its first and second versions. `Field`, the validators' decorators and `fill` are modelled in code."""

import dataclasses
import functools
import json
from urllib.parse import urlparse

import _model
import _pydantic
import pydantic

ConfigDict = dict


class _Absent:
    pass


_ABSENT = _Absent()


class Invalid(ValueError, pydantic.ValidationError):
    def __init__(self):
        self.args = ()


def AliasChoices(*choices):
    return choices


def to_pascal(snake):
    return "".join([word.capitalize() for word in snake.split("_")])


def to_camel(snake):
    first, _, rest = snake.partition("_")
    return first + to_pascal(rest)


def computed_field(function=None, **options):
    if function is None:
        return computed_field
    made = property(function) if callable(function) else function
    made._model_computed = True
    return made


class _Fields:
    def __get__(self, instance, owner):
        return _pydantic.fields_of(owner)


def nothing_more(self, context):
    pass


def duplicate(value):
    if isinstance(value, BaseModel):
        return value.model_copy()
    return value.copy() if type(value) in (dict, list, set) else value


def _dump(value, options):
    if not _model.is_known(value):
        return value
    if isinstance(value, BaseModel):
        return value.model_dump(**options)
    if isinstance(value, list):
        return [_dump(each, options) for each in value]
    if isinstance(value, dict):
        return {key: _dump(each, options) for key, each in value.items()}
    return value


def _validate_assignment(self, name, value):
    _pydantic.assign(self, name, value)


class BaseModel:
    _model_validates = True
    model_config = {}
    model_fields = __fields__ = _Fields()

    def __init_subclass__(cls, **keywords):
        if keywords:
            cls._model_keywords = keywords
        inner = vars(cls.Config) if "Config" in vars(cls) else {}
        if _model.is_true({**cls.model_config, **inner, **keywords}.get("validate_assignment")):
            cls.__setattr__ = _validate_assignment
        if hasattr(cls, "__pydantic_init_subclass__") and "__pydantic_init_subclass__" not in vars(cls):
            cls.__pydantic_init_subclass__(**keywords)

    def __init__(self, /, **data):
        _pydantic.fill(self, data)

    def __iter__(self):
        return iter([(name, getattr(self, name)) for name in self._model_values])

    def __eq__(self, other):
        return self is other or _model.maybe()

    model_post_init = nothing_more

    @property
    def model_fields_set(self):
        return set(self._model_supplied)

    @property
    def model_extra(self):
        fields = self.model_fields
        return {name: value for name, value in self if name not in fields}

    @classmethod
    def model_validate(cls, obj, **options):
        if not _model.is_known(obj) or isinstance(obj, dict):
            return cls(**obj)
        if isinstance(obj, cls):
            return obj
        found = {name: getattr(obj, name, _ABSENT) for name in cls.model_fields}
        return cls(**{name: value for name, value in found.items() if value is not _ABSENT})

    @classmethod
    def model_validate_json(cls, json_data, **options):
        return cls(**json.loads(json_data))

    @classmethod
    def parse_file(cls, path, **options):
        return cls(**json.load(open(path)))

    @classmethod
    def model_construct(cls, _fields_set=None, **given):
        model = object.__new__(cls)
        values = {}
        for name, field in cls.model_fields.items():
            if name not in given and not field.is_required():
                values[name] = field.default_factory() if field.default_factory else duplicate(field.default)
        values.update(given)
        model.__dict__.update(values, _model_values=values, _model_supplied=given)
        model.model_post_init(None)
        return model

    @classmethod
    def model_rebuild(cls, *arguments, **options):
        pass

    @classmethod
    def model_json_schema(cls, *arguments, **options):
        return _model.unknown("it is a schema")

    def model_copy(self, *, update=None, deep=False, **options):
        copied = object.__new__(type(self))
        copied.__dict__.update(self.__dict__)
        if deep:
            for name, value in self:
                copied.__dict__[name] = (
                    value.model_copy(deep=True) if isinstance(value, BaseModel) else duplicate(value)
                )
        copied.__dict__.update(update or {})
        return copied

    def model_dump(
        self, *, include=None, exclude=None, by_alias=False, exclude_none=False, exclude_unset=False, **other
    ):
        options = {"by_alias": by_alias, "exclude_none": exclude_none, "exclude_unset": exclude_unset}
        _pydantic.may_serialise(self)
        fields = self.model_fields
        dumped = {}
        for name, value in self:
            field = fields.get(name)
            is_left_out = (
                (include is not None and name not in include)
                or (exclude is not None and name in exclude)
                or (exclude_none and value is None)
                or (exclude_unset and name not in self._model_supplied)
                or (field and field.exclude)
            )
            if not is_left_out:
                key = (by_alias and field and (field.serialization_alias or field.alias)) or name
                dumped[key] = _dump(value, options)
        return dumped

    def model_dump_json(self, **options):
        return json.dumps(self.model_dump(**options))

    parse_obj = from_orm = validate = model_validate
    parse_raw = model_validate_json
    construct = model_construct
    update_forward_refs = model_rebuild
    schema = schema_json = model_json_schema
    copy = model_copy
    dict = model_dump
    json = model_dump_json


class RootModel(BaseModel):
    def __class_getitem__(cls, annotation):
        return type("RootModel", (cls,), {"__annotations__": {"root": annotation}})

    def __init__(self, /, root=_ABSENT, **data):
        _pydantic.fill(self, {"root": data if root is _ABSENT else root} if data or root is not _ABSENT else {})

    @classmethod
    def model_validate(cls, obj, **options):
        return cls(obj)

    @classmethod
    def model_validate_json(cls, json_data, **options):
        return cls(json.loads(json_data))

    def model_dump(self, **options):
        return BaseModel.model_dump(self, **options)["root"]


def validate_call(function=None, /, **options):
    if function is None:
        return validate_call

    @functools.wraps(function)
    def validating(*args, **keywords):
        _model.may_raise()
        hints = {name: hint for name, _, _, _, hint in _model.parameters(function)}
        converted = [_pydantic.convert(hint, value) for hint, value in zip(hints.values(), args)]
        named = {name: _pydantic.convert(hints.get(name), value) for name, value in keywords.items()}
        return function(*converted, *args[len(converted) :], **named)

    return validating


class LibraryModel:
    """Stands among the bases of a class that inherits from a library's own model."""

    _model_validates = True
    _model_keywords = {"extra": "allow"}
    model_post_init = nothing_more

    def __init__(self, /, *args, **data):
        super().__init__(*args, **data)
        _pydantic.fill(self, data)


class Secret:
    _model_from_text = True

    def __init__(self, secret_value):
        self._value = secret_value

    def get_secret_value(self):
        return self._value

    def __bool__(self):
        return bool(self._value)

    def __str__(self):
        return "**********"


class Url:
    _model_from_text = True

    def __init__(self, url, **parts):
        self._text = url

    def __str__(self):
        return self._text

    unicode_string = encoded_string = __str__

    def __getattr__(self, name):
        parts = urlparse(self._text)
        if name == "port":
            return parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        if name in ("host", "scheme", "path", "username", "password", "query"):
            return getattr(parts, "hostname" if name == "host" else name)
        # In the first version a URL is a string.
        return getattr(self._text, name)


class TypeAdapter:
    def __init__(self, type, **options):
        self._annotation = type

    def validate_python(self, value, **options):
        return _pydantic.convert(self._annotation, value)

    def validate_json(self, text, **options):
        return self.validate_python(json.loads(text))

    def __getattr__(self, name):
        return _model.unknown("it belongs to pydantic")


def parse_obj_as(annotation, value):
    return _pydantic.convert(annotation, value)


def dataclass(cls=None, *, config=None, **options):
    if cls is None:
        return lambda cls: dataclass(cls, config=config)
    for name in vars(cls).get("__annotations__", {}):
        declared = vars(cls).get(name)
        if _model.is_known(declared) and isinstance(declared, dataclasses.Field):
            setattr(cls, name, _from_standard_field(declared))

    def initialise(self, /, *values, **data):
        _pydantic.fill(self, {**dict(zip(_pydantic.fields_of(type(self)), values)), **data})

    def after_validation(self, context):
        if hasattr(self, "__post_init__"):
            self.__post_init__()

    cls._model_validates = True
    cls._model_keywords = config if isinstance(config, dict) else {}
    cls.__init__ = initialise
    cls.model_post_init = after_validation
    return cls


def _from_standard_field(field):
    if field.default_factory is not dataclasses.MISSING:
        return _pydantic.Field(default_factory=field.default_factory)
    return _pydantic.Field() if field.default is dataclasses.MISSING else _pydantic.Field(field.default)
