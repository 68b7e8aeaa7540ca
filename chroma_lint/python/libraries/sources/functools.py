import inspect

import _model


def update_wrapper(wrapper, wrapped, *arguments, **options):
    if _model.is_known(wrapped):
        public = [name for name in vars(wrapped) if name[0] != "_"] if inspect.isfunction(wrapped) else []
        for name in ("pytestmark", "patchings", "__name__", "__qualname__", "__module__", *public):
            if hasattr(wrapped, name):
                setattr(wrapper, name, getattr(wrapped, name))
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped, *arguments, **options):
    return lambda wrapper: update_wrapper(wrapper, wrapped)


class partial:
    def __init__(self, func, /, *args, **keywords):
        if _model.is_known(func) and type(func) is partial:
            func, args, keywords = func.func, (*func.args, *args), {**func.keywords, **keywords}
        self.func = func
        self.args = args
        self.keywords = keywords

    def __call__(self, /, *args, **keywords):
        return self.func(*self.args, *args, **{**self.keywords, **keywords})


def partialmethod(function, /, *first, **defaults):
    return lambda self, *args, **keywords: function(self, *first, *args, **{**defaults, **keywords})


def cache(function, maxsize=None):
    results = _model.memo(function)

    def cached(*args, **keywords):
        key = (args, tuple(keywords.items()))
        if key in results:
            return results[key]
        result = function(*args, **keywords)
        # A full cache forgets everything, which errs towards running again. Only a tiny one may be full unseen.
        is_full = maxsize is not None and len(results) >= maxsize
        if _model.is_true(is_full) or (maxsize is not None and maxsize < 8 and is_full):
            results.clear()
        if maxsize != 0:
            results[key] = result
        return result

    update_wrapper(cached, function)
    cached.cache_clear = results.clear
    cached.cache_info = lambda: _model.unknown("it describes a cache")
    return cached


def lru_cache(maxsize=128, typed=False):
    if _model.is_known(maxsize) and callable(maxsize):
        return cache(maxsize)
    return lambda function: cache(function, maxsize if _model.is_known(maxsize) else None)


class _Dispatcher:
    def __init__(self, function):
        self.registry = [(object, function)]

    def register(self, kind, function=None):
        if inspect.isfunction(kind):
            annotations = [
                annotation for name, _, _, _, annotation in _model.parameters(kind) if annotation is not None
            ]
            kind, function = annotations[0], kind
        if function is None:
            return lambda function: self.register(kind, function)
        self.registry.insert(0, (kind, function))
        return function

    def choose(self, value):
        for kind, function in self.registry:
            if type(value) is kind:
                return function
        for kind, function in self.registry[:-1]:
            if isinstance(value, kind):
                return function
        return self.registry[-1][1]


def singledispatch(function):
    dispatcher = _Dispatcher(function)
    wrapper = wraps(function)(lambda value, *args, **keywords: dispatcher.choose(value)(value, *args, **keywords))
    wrapper.register = dispatcher.register
    return wrapper


class singledispatchmethod(_Dispatcher):
    def __get__(self, instance, owner=None):
        return lambda value, *args, **keywords: self.choose(value)(instance, value, *args, **keywords)


class cached_property:
    def __init__(self, func):
        self.func = func
        self.name = func.__name__

    def __set_name__(self, owner, name):
        self.name = name

    def __get__(self, instance, owner=None):
        if instance is None:
            return self
        value = instance.__dict__[self.name] = self.func(instance)
        return value


def reduce(function, values, *initial):
    values = [*initial, *values]
    result = values[0]
    for value in values[1:]:
        result = function(result, value)
    return result


def cmp_to_key(compare):
    class Key:
        def __init__(self, obj):
            self.obj = obj

        def __lt__(self, other):
            return compare(self.obj, other.obj) < 0

    return Key


def total_ordering(cls):
    def is_less(self, other):
        if "__lt__" in given:
            return self.__lt__(other)
        if "__le__" in given:
            return self.__le__(other) and self != other
        return not self.__ge__(other) if "__ge__" in given else not self.__gt__(other) and self != other

    derived = {
        "__lt__": is_less,
        "__le__": lambda self, other: is_less(self, other) or self == other,
        "__gt__": lambda self, other: not is_less(self, other) and self != other,
        "__ge__": lambda self, other: not is_less(self, other),
    }
    given = [name for name in derived if hasattr(cls, name)]
    for name, method in derived.items():
        if given and name not in given:
            setattr(cls, name, method)
    return cls
