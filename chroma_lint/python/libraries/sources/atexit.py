import functools

import _model


def register(function, /, *args, **keywords):
    # It is run here, though the state at the exit may be another.
    _model.may_call("it is called when the process exits", functools.partial(function, *args, **keywords))
    return function


def unregister(function):
    pass
