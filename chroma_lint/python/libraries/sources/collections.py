import _model


class _Record(tuple):
    _fields = ()

    @classmethod
    def _declare(cls, fields, defaults):
        cls._fields = cls.__match_args__ = fields
        cls._field_defaults = defaults
        for index, field in enumerate(fields):
            setattr(cls, field, property(lambda self, index=index: self[index]))

    def __new__(cls, /, *args, **keywords):
        given = {**cls._field_defaults, **keywords}
        return tuple.__new__(cls, [*args, *[given[field] for field in cls._fields[len(args) :]]])

    @classmethod
    def _make(cls, values):
        return cls(*values)

    def _asdict(self):
        return dict(zip(self._fields, self))

    def _replace(self, /, **changes):
        return type(self)(**{**self._asdict(), **changes})


def namedtuple(typename, field_names, *, defaults=None, **options):
    fields = tuple(field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names)
    cls = type(typename, (_Record,), {})
    cls._declare(fields, dict(zip(fields[::-1], tuple(defaults or ())[::-1])))
    return cls


class defaultdict(dict):
    def __init__(self, default_factory=None, /, *args, **keywords):
        self.default_factory = default_factory
        dict.__init__(self, *args, **keywords)

    def __missing__(self, key):
        if self.default_factory is None:
            return _model.fail("KeyError", "there is no such entry")
        value = self[key] = self.default_factory()
        return value

    def copy(self):
        return defaultdict(self.default_factory, self)


class OrderedDict(dict):
    def move_to_end(self, key, last=True):
        moved = {key: dict.pop(self, key)}
        if not last:
            moved.update(self)
            dict.clear(self)
        dict.update(self, moved)

    def popitem(self, last=True):
        if last:
            return dict.popitem(self)
        key = next(iter(self))
        return key, dict.pop(self, key)

    def copy(self):
        return OrderedDict(self)


class Counter(dict):
    def __init__(self, counted=(), /, **keywords):
        self.update(counted, **keywords)

    def __missing__(self, key):
        return 0

    def update(self, counted=(), /, **keywords):
        for key, count in [
            *(counted.items() if isinstance(counted, dict) else [(key, 1) for key in counted]),
            *keywords.items(),
        ]:
            self[key] += count

    def subtract(self, counted=(), /, **keywords):
        self.update({key: -count for key, count in Counter(counted, **keywords).items()})

    def most_common(self, n=None):
        return sorted(self.items(), key=lambda entry: entry[1], reverse=True)[:n]

    def __getattr__(self, name):
        return _model.derived(self)


class deque(list):
    def __init__(self, iterable=(), maxlen=None):
        self.maxlen = maxlen
        self.extend(iterable)

    def append(self, element):
        self.extend([element])

    def extend(self, elements):
        list.extend(self, elements)
        if self.maxlen and _model.is_known(len(self)) and len(self) > self.maxlen:
            del self[: len(self) - self.maxlen]

    def appendleft(self, element):
        self.insert(0, element)

    def extendleft(self, elements):
        for element in elements:
            self.insert(0, element)

    def popleft(self):
        return self.pop(0)

    def rotate(self, n=1):
        self[:] = [*self[-n:], *self[:-n]]


class _Mapping:
    """What a class gets by deriving from `collections.abc.Mapping`."""

    def get(self, key, default=None):
        try:
            return self[key]
        except KeyError:
            return default

    def __contains__(self, key):
        return self.get(key, _Mapping) is not _Mapping

    def keys(self):
        return list(self)

    def values(self):
        return [self[key] for key in self]

    def items(self):
        return [(key, self[key]) for key in self]

    def __eq__(self, other):
        return isinstance(other, (_Mapping, dict)) and dict(self.items()) == dict(other.items())


class _MutableMapping(_Mapping):
    def update(self, other=(), /, **keywords):
        for key, value in dict(other, **keywords).items():
            self[key] = value

    def setdefault(self, key, default=None):
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key, *default):
        if default and key not in self:
            return default[0]
        value = self[key]
        del self[key]
        return value

    def popitem(self):
        for key in self:
            value = self[key]
            del self[key]
            return key, value
        raise KeyError

    def clear(self):
        for _ in list(self):
            self.popitem()


class UserDict(_MutableMapping):
    def __init__(self, entries=None, /, **keywords):
        self.data = {}
        self.update(entries or (), **keywords)

    def __getitem__(self, key):
        return self.__missing__(key) if hasattr(self, "__missing__") and key not in self.data else self.data[key]

    def __setitem__(self, key, value):
        self.data[key] = value

    def __delitem__(self, key):
        del self.data[key]

    def __contains__(self, key):
        return key in self.data

    def __iter__(self):
        return iter(self.data)

    def __len__(self):
        return len(self.data)


class UserList(list):
    data = property(lambda self: self)


class ChainMap(_MutableMapping):
    def __init__(self, *maps):
        self.maps = list(maps) or [{}]

    def __getitem__(self, key):
        for mapping in self.maps[:-1]:
            if key in mapping:
                return mapping[key]
        return self.maps[-1][key]

    def __setitem__(self, key, value):
        self.maps[0][key] = value

    def __delitem__(self, key):
        del self.maps[0][key]

    def __iter__(self):
        return iter({key: None for mapping in self.maps[::-1] for key in mapping})

    def __len__(self):
        return len(list(self))

    def new_child(self, m=None):
        return ChainMap({} if m is None else m, *self.maps)

    parents = property(lambda self: ChainMap(*self.maps[1:]))
