"""Work is done as soon as it is handed over, and again if it is overtaken before its result is asked for."""

import pickle
import threading

import _model


class _Failed:
    pass


_FAILED = _Failed()
ALL_COMPLETED, FIRST_COMPLETED, FIRST_EXCEPTION = "ALL_COMPLETED", "FIRST_COMPLETED", "FIRST_EXCEPTION"


class Future:
    _callbacks = ()

    def __init__(self):
        self._result = _model.unknown("it is the result of a future that is set elsewhere", lost=True)
        self._error = None

    def set_result(self, result):
        self._result = result
        self._call_back()

    def set_exception(self, error):
        self._result, self._error = _FAILED, error
        self._call_back()

    def _call_back(self):
        for callback in self._callbacks:
            callback(self)

    def _settle(self, work, *given, owner=None, is_task=False):
        """`given` is what the work calls, and with what."""

        def settle():
            try:
                self._result = work()
            except BaseException as error:
                self._result, self._error = _FAILED, error

        _model.in_background(settle, [self, owner], *given, is_task=is_task)
        return self

    def result(self, timeout=None):
        if timeout is not None:
            _model.wait_for(self, timeout)
            _model.may_raise()
        _model.wait_for(self)
        result = self._result
        if result is _FAILED:
            raise self._error or Exception()
        return result

    def exception(self, timeout=None):
        _model.wait_for(self)
        return self._error

    def add_done_callback(self, callback, **options):
        """The future may be done already, or be set later."""
        self._callbacks = (*self._callbacks, callback)
        callback(self)

    def done(self):
        return _model.maybe()

    cancelled = running = done

    def cancel(self, msg=None):
        """It may have been in time."""
        if _model.perhaps("it may have been cancelled before it was done"):
            self.set_exception(_model.unknown("it says that the work was cancelled", doubtful=True, lost=True))
        return _model.maybe()


class Executor:
    def __init__(self, max_workers=None, thread_name_prefix="", initializer=None, initargs=(), **options):
        self._prepare = lambda: initializer and initializer(*initargs)

    def submit(self, function, /, *args, **keywords):
        def work():
            self._prepare()
            return function(*args, **keywords)

        return Future()._settle(lambda: self._elsewhere(work, function, args), function, args, keywords, owner=self)

    def _elsewhere(self, work, *given):
        return threading._in_new_thread(work)

    def map(self, function, *iterables, **options):
        return iter([future.result() for future in [self.submit(function, *row) for row in zip(*iterables)]])

    def shutdown(self, wait=True, **options):
        if wait:
            _model.wait_for(self)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.shutdown()
        return False

    def __getattr__(self, name):
        return _model.unknown("it belongs to an executor")


class ThreadPoolExecutor(Executor):
    pass


class ProcessPoolExecutor(Executor):
    def __init__(self, max_workers=None, mp_context=None, initializer=None, initargs=(), **options):
        super().__init__(initializer=initializer, initargs=initargs)
        self._has_same_variables = _model.environment_now()

    def _elsewhere(self, work, *given):
        if _model.leads_on(*given):
            pickle.loads(pickle.dumps(given))
        return _model.in_child(work, self._has_same_variables(), *given)


InterpreterPoolExecutor = ProcessPoolExecutor


def as_completed(fs, timeout=None):
    return iter(fs)


def wait(fs, timeout=None, return_when=None):
    futures = set(fs)
    for future in futures:
        _model.wait_for(future, timeout if return_when in (None, ALL_COMPLETED) else 0)
    return futures, set()
