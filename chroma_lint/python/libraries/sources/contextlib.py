import functools
import io
import os

import _model


class ContextDecorator:
    def _recreate(self):
        return self

    def __call__(self, function):
        @functools.wraps(function)
        def inner(*args, **keywords):
            with self._recreate():
                return function(*args, **keywords)

        return inner


AsyncContextDecorator = ContextDecorator


class AbstractContextManager:
    def __enter__(self):
        return self

    @classmethod
    def __subclasshook__(cls, other):
        return hasattr(other, "__enter__") or hasattr(other, "__aenter__")


AbstractAsyncContextManager = AbstractContextManager


class _GeneratorContext(ContextDecorator):
    def __init__(self, function, args, keywords):
        self._call = function, args, keywords
        self._generator = function(*args, **keywords)

    def _recreate(self):
        return _GeneratorContext(*self._call)

    def __enter__(self):
        return next(self._generator, None)

    def __exit__(self, kind, error, traceback):
        if error is None:
            next(self._generator, None)
            return False
        try:
            self._generator.throw(error)
        except StopIteration:
            pass
        return True

    __aenter__ = __enter__
    __aexit__ = __exit__


class _Outcome(BaseException):
    """What a test framework raises to skip a test or end the run."""


def contextmanager(function):
    @functools.wraps(function)
    def manager(*args, **keywords):
        return _GeneratorContext(function, args, keywords)

    return manager


asynccontextmanager = contextmanager


class nullcontext:
    def __init__(self, enter_result=None):
        self._value = enter_result

    def __enter__(self):
        return self._value

    def __exit__(self, *error):
        return False


class suppress(nullcontext):
    def __init__(self, *exceptions):
        self._value = None
        self._model_swallows = exceptions

    def __exit__(self, kind, error, traceback):
        return error is not None and _model.is_true(isinstance(error, self._model_swallows))


class closing(nullcontext):
    def __exit__(self, *error):
        self._value.close()
        return False


class aclosing(nullcontext):
    def __exit__(self, *error):
        self._value.aclose()
        return False


class redirect_stdout(nullcontext):
    def __init__(self, new_target):
        self._value = new_target
        if isinstance(new_target, io._File):
            new_target.write(_model.unknown("it is printed", doubtful=True))
        elif _model.leads_on(new_target):
            _model.may_call("whatever is printed may call it", new_target)


redirect_stderr = redirect_stdout


class chdir:
    def __init__(self, path):
        self._path = path

    def __enter__(self):
        self._old = os.getcwd()
        os.chdir(self._path)

    def __exit__(self, *error):
        os.chdir(self._old)
        return False


class ExitStack:
    def __init__(self):
        self._callbacks = []

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        callbacks, self._callbacks = self._callbacks, []
        failed = error is not None
        for callback in callbacks:
            swallows = callback(kind, error, traceback)
            if error is not None and _model.is_true(swallows):
                kind = error = traceback = None
        return failed and error is None

    def enter_context(self, manager):
        enter = getattr(manager, "__enter__", None) or manager.__aenter__
        leave = getattr(manager, "__exit__", None) or manager.__aexit__
        value = enter()
        self._callbacks.insert(0, leave)
        return value

    def callback(self, function, /, *args, **keywords):
        def call(kind, error, traceback):
            function(*args, **keywords)

        self._callbacks.insert(0, call)
        return function

    def push(self, manager):
        self._callbacks.insert(0, getattr(manager, "__exit__", manager))
        return manager

    def pop_all(self):
        moved = ExitStack()
        moved._callbacks, self._callbacks = self._callbacks, []
        return moved

    def close(self):
        self.__exit__(None, None, None)

    def enter_async_context(self, manager):
        if not hasattr(manager, "__aenter__"):
            return self.enter_context(manager)
        value = manager.__aenter__()
        self._callbacks.insert(0, manager.__aexit__)
        return value

    push_async_callback = callback
    aclose = close


AsyncExitStack = ExitStack
