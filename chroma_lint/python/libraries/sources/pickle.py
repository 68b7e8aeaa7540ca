import _model


class PickleError(Exception):
    pass


class PicklingError(PickleError):
    pass


class UnpicklingError(PickleError):
    pass


def dumps(obj, protocol=None, **options):
    _model.may_raise()
    return _model.pickle(obj)


def loads(data, **options):
    _model.may_raise()
    return _model.unpickle(data)


def dump(obj, file, protocol=None, **options):
    file.write(dumps(obj))


def load(file, **options):
    return loads(file.read())


def _reduce(original):
    for name, arguments in (("__reduce_ex__", [4]), ("__reduce__", []), ("__getstate__", [])):
        if _model.defines(original, name):
            return getattr(original, name)(*arguments)


def _rebuild(original, copy):
    """Copies an object that says how, as `pickle` and `copy` do. `copy` is applied to its parts."""
    if _model.defines(original, "__reduce_ex__") or _model.defines(original, "__reduce__"):
        recipe = original.__reduce_ex__(4) if _model.defines(original, "__reduce_ex__") else original.__reduce__()
        if isinstance(recipe, str):
            return original
        made, state = recipe[0](*copy(recipe[1])), recipe[2] if len(recipe) > 2 else None
    else:
        arguments = original.__getnewargs__() if _model.defines(original, "__getnewargs__") else ()
        made = type(original).__new__(type(original), *copy(arguments))
        state = original.__getstate__() if _model.defines(original, "__getstate__") else dict(vars(original))
    if state is not None and _model.defines(made, "__setstate__"):
        made.__setstate__(copy(state))
    elif state is not None:
        for part in copy(state) if isinstance(state, tuple) else [copy(state)]:
            vars(made).update(part or {})
    return made
