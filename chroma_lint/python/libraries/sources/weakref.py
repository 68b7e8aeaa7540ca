"""Whether an object has been collected isn't known."""

import atexit
import functools

import _model


def ref(target, callback=None):
    if callback is not None and _model.leads_on(callback):
        collect = functools.partial(_model.may_call, "it is called when its object is collected", callback)
        collect()
        atexit.register(collect)
    return lambda: None if _model.perhaps("the object may have been collected") else target


def proxy(target, callback=None):
    ref(target, callback)
    return target


def finalize(target, function, /, *args, **keywords):
    _model.may_call("it is called when its object is collected", functools.partial(function, *args, **keywords))
    atexit.register(function, *args, **keywords)
    return _model.unknown("it is a finalizer", truth=True)


class WeakValueDictionary(dict):
    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        if _model.perhaps("the object may have been collected"):
            self.pop(key)

    def setdefault(self, key, default=None):
        found = self[key] = self.get(key, default)
        return found


WeakMethod = ref
WeakKeyDictionary = dict
WeakSet = set
