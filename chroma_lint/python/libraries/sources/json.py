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
    return loads(fp.read(), **options)


def dumps(obj, *arguments, default=None, **options):
    if default is not None:
        _model.may_call("it is handed to json.dumps(), which may call it", default)
    return _model.to_json(obj)


def dump(obj, fp, **options):
    fp.write(dumps(obj, **options))
