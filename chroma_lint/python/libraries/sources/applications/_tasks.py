"""Celery's tasks."""

import _handlers
import _model
import _web

_applications = []


class Task(_web.Open):
    def __init__(self, app, function, bind):
        self._app = app
        self.__name__ = function.__name__
        self.run = self.__wrapped__ = function.__get__(self) if bind else function
        _handlers.hold(self, function)

    def __call__(self, *args, **keywords):
        return self.run(*args, **keywords)

    def _run_anything(self):
        _model.may_call("a Celery worker may run it", self.run)

    def apply(self, args=None, kwargs=None, **options):
        _handlers.survive(self.run, *(args or ()), **(kwargs or {}))
        return _model.unknown("it is the result of a task", truth=True)

    def apply_async(self, args=None, kwargs=None, **options):
        app = self._app or (_applications[-1] if _applications else None)
        if (app and vars(app.conf).get("task_always_eager")) or _model.unknown(
            "a Celery worker may run it", doubtful=True
        ):
            self.apply(args, kwargs)
        return _model.unknown("it is the result of a task", truth=True)

    def delay(self, *args, **keywords):
        return self.apply_async(args, keywords)

    def s(self, *args, **keywords):
        return _handlers.opaque(self.run)

    si = signature = subtask = map = starmap = chunks = s


class _Configuration(_web.Open):
    def update(self, values=(), **more):
        self.__dict__.update(values, **more)


class Celery(_web.Open):
    def __init__(self, *arguments, **options):
        self.conf = _Configuration(**options)
        self._tasks = {}
        _applications.append(self)

    def __getattr__(self, name):
        unknown = _web.unmodelled(name)
        return (
            _handlers.opaque(self) if name in ("send_task", "tasks", "signature", "start", "worker_main") else unknown
        )

    def task(self, function=None, *, bind=False, **options):
        if function is None:
            return lambda function: self.task(function, bind=bind)
        task = Task(self, function, bind)
        self._tasks[task] = None
        _handlers.hold(self, task)
        return task

    def _run_anything(self):
        for task in self._tasks:
            task._run_anything()


def shared_task(function=None, *, bind=False, **options):
    return (lambda function: Task(None, function, bind)) if function is None else Task(None, function, bind)
