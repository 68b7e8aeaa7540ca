import json

import _model


class JSONDecodeError(ValueError):
    def __getattr__(self, name):
        return _model.unknown("it describes an error")


def _through(hook, value):
    if not _model.is_known(value):
        _model.may_call("it is handed to json.loads(), which may call it", hook)
        return value
    if isinstance(value, dict):
        return hook({key: _through(hook, entry) for key, entry in value.items()})
    return [_through(hook, each) for each in value] if isinstance(value, list) else value


def loads(s, *, object_hook=None, **options):
    value = _model.parse("json", s, JSONDecodeError)
    return value if object_hook is None else _through(object_hook, value)


def load(fp, **options):
    return json.loads(fp.read(), **options)


def _plain(value, default):
    if not _model.is_known(value):
        _model.may_call("it is handed to json.dumps(), which may call it", default)
        return value
    if isinstance(value, dict):
        return {key: _plain(entry, default) for key, entry in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(each, default) for each in value]
    return value if value is None or isinstance(value, (str, int, float)) else _plain(default(value), default)


class JSONEncoder:
    def __init__(self, *, default=None, **options):
        self._options = options
        if default is not None:
            self.default = default

    def default(self, o):
        return _model.fail("TypeError", "it can't be written as JSON")

    def encode(self, o):
        return _model.to_json(_plain(o, self.default), **getattr(self, "_options", {}))


def dumps(obj, *, default=None, cls=None, **options):
    if cls is not None:
        return cls(default=default, **options).encode(obj)
    return _model.to_json(obj if default is None else _plain(obj, default), **options)


def dump(obj, fp, **options):
    fp.write(dumps(obj, **options))
