"""A thread runs to its end as soon as it is started, and again if it is overtaken before it is joined."""

import contextvars

import _model

_locals = []


class local:
    def __new__(cls, /, *args, **keywords):
        made = object.__new__(cls)
        _locals.append((made, args, keywords))
        return made


def _in_new_thread(function, args=(), keywords=None):
    """Calls the function without this thread's context variables and thread-local data."""
    saved = [(each, dict(vars(each))) for each, _, _ in _locals]
    for each, first_args, first_keywords in _locals:
        vars(each).clear()
        each.__init__(*first_args, **first_keywords)
    try:
        return contextvars.Context().run(function, *args, **(keywords or {}))
    finally:
        for each, attributes in saved:
            vars(each).clear()
            vars(each).update(attributes)


def _in_a_worker(function, /, *args, **keywords):
    """The same with a copy of the context variables, as the pools of asynchronous libraries do."""
    if not _locals:
        return function(*args, **keywords)
    return _in_new_thread(contextvars.copy_context().run, (function, *args), keywords)


class _Worker:
    def __init__(self, group=None, target=None, name=None, args=(), kwargs=None, *, daemon=None):
        self._target, self._args, self._kwargs = target, args, kwargs or {}
        self.daemon, self._is_a_thread = daemon, True

    def run(self):
        if self._target is not None:
            self._target(*self._args, **self._kwargs)

    def join(self, timeout=None):
        _model.wait_for(self, timeout)

    def __getattr__(self, name):
        if name in ("name", "ident", "pid", "exitcode", "is_alive", "setDaemon", "terminate", "kill", "close"):
            return _model.unknown("it belongs to a thread or a process")
        raise AttributeError(name)


class Event:
    def set(self):
        _model.signal(self)

    def wait(self, timeout=None):
        _model.wait_for(self, timeout)
        _model.pause(timeout, self)
        return self.is_set()

    def is_set(self):
        return _model.unknown("another thread may set the event")

    def clear(self):
        pass


class Thread(_Worker):
    def start(self):
        def work():
            try:
                _in_new_thread(self.run)
            except BaseException:
                pass

        given = self.run, getattr(self, "_target", None), getattr(self, "_args", ())
        _model.in_background(work, [self], self, *given)


def _start_new_thread(function, args, kwargs=None):
    Thread(target=function, args=args, kwargs=kwargs).start()
    return _model.unknown("it is the id of a thread", truth=True)


class Timer(Thread):
    def __init__(self, interval, function, args=None, kwargs=None):
        super().__init__(target=function, args=args or (), kwargs=kwargs)
        self.interval = interval

    def run(self):
        _model.pause(self.interval)
        super().run()

    def start(self):
        if _model.maybe():
            super().start()

    def cancel(self):
        _model.wait_for(self)
