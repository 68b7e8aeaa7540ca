"""As in Python 3.11 and later."""

import _model


class auto:
    pass


class EnumType(type):
    def __init__(cls, name, bases, namespace, **options):
        _model.add_members(cls, namespace)

    def _model_member(cls, name, value):
        args = value if _model.is_known(value) and isinstance(value, tuple) else (value,)
        member = cls.__new__(cls, *args)
        member._name_ = name
        if "_value_" not in vars(member):
            member._value_ = value
        member.__init__(*args)
        return member

    def __call__(cls, value, names=None, **options):
        if names is not None:
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            entries = (
                names if isinstance(names, dict) else dict((n, auto()) if isinstance(n, str) else n for n in names)
            )
            made = type.__new__(EnumType, value, (cls,), entries)
            EnumType.__init__(made, value, (cls,), entries)
            return made
        if _model.is_known(value) and isinstance(value, cls):
            return value
        if _model.is_known(value) and value in cls._value2member_map_:
            return cls._value2member_map_[value]
        for member in cls:
            if value == member._value_:
                return member
        found = cls._missing_(value)
        if found is None:
            raise ValueError(value)
        return found

    def __iter__(cls):
        return iter([member for name, member in cls.__members__.items() if member._name_ == name])

    def __len__(cls):
        return len(list(cls))

    def __getitem__(cls, name):
        return cls.__members__[name]

    def __contains__(cls, value):
        return value in list(cls) or value in cls._value2member_map_


EnumMeta = EnumType


class Enum(metaclass=EnumType):
    name = property(lambda self: self._name_)
    value = property(lambda self: self._value_)

    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        return count + 1

    @classmethod
    def _missing_(cls, value):
        return None

    def __str__(self):
        return f"{type(self).__name__}.{self._name_}"

    def __copy__(self, memo=None):
        return self

    __deepcopy__ = __copy__


class _PrintsValue(Enum):
    def __str__(self):
        return str(self._value_)


class IntEnum(_PrintsValue, int):
    pass


class StrEnum(_PrintsValue, str):
    @staticmethod
    def _generate_next_value_(name, start, count, last_values):
        return name.lower()


class Flag(Enum):
    @classmethod
    def _missing_(cls, value):
        return _model.unknown("it is a combination of flags")


IntFlag = Flag


def unique(cls):
    return cls
