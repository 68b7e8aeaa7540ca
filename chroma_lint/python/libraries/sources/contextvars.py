import _model


class _Absent:
    pass


_ABSENT = _Absent()


class Context:
    def __init__(self, values=()):
        self._values = dict(values)

    def run(self, function, /, *args, **keywords):
        global _current
        outer, _current = _current, self
        try:
            return function(*args, **keywords)
        finally:
            _current = outer

    def copy(self):
        return Context(self._values)


_current = Context()


def copy_context():
    return _current.copy()


class Token:
    def __init__(self, old_value):
        self.old_value = old_value


class ContextVar:
    def __init__(self, name, *, default=_ABSENT):
        self.name = name
        self._default = default

    def get(self, default=_ABSENT):
        for value in (_current._values.get(self, _ABSENT), default, self._default):
            if value is not _ABSENT:
                return value
        return _model.fail("LookupError", "the context variable has no value")

    def set(self, value):
        token = Token(_current._values.get(self, _ABSENT))
        _current._values[self] = value
        return token

    def reset(self, token):
        _current._values[self] = token.old_value
