"""A task runs to its end as soon as it is made, and so does a callback. See `concurrent.futures`."""

import asyncio
import contextvars
import threading
from concurrent import futures
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, FIRST_EXCEPTION
from queue import LifoQueue, PriorityQueue, Queue

import _model


async def _wait(awaitable):
    return await awaitable


class Future(futures.Future):
    def __init__(self, *, loop=None):
        super().__init__()

    def _settle(self, work, *given, is_task=True):
        context = contextvars.copy_context()
        return super()._settle(lambda: context.run(work), *given, owner=_loop, is_task=is_task)

    def __await__(self):
        result = self.result()
        _model.may_raise()
        return result

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return _model.unknown("it belongs to a task")


class Task(Future):
    def __init__(self, coro, *arguments, **options):
        super().__init__()
        self._settle(lambda: _wait(coro), coro)


create_task = ensure_future = Task


def run_coroutine_threadsafe(coro, loop):
    return futures.Future()._settle(lambda: _wait(coro), coro)


def run(main, **options):
    result = contextvars.copy_context().run(_wait, main)
    _model.wait_for(_loop)
    return result


shield = Task


def wait_for(fut, timeout=None):
    _model.may_raise()
    return _wait(fut)


def sleep(delay, result=None):
    _model.pause(delay)
    return result


def gather(*awaitables, return_exceptions=False):
    if not return_exceptions:
        return _all_of(awaitables)
    tasks = [Task(each) for each in awaitables]
    return [task.result() if task.exception() is None else task.exception() for task in tasks]


class _Part:
    """Lighter than a task, since its errors go straight to whoever gathers."""

    def __init__(self, awaitable, whole):
        def run():
            self.result = contextvars.copy_context().run(_wait, awaitable)

        _model.in_background(run, [self, whole], awaitable, is_task=True)


def _all_of(awaitables):
    whole = object()
    try:
        return [_Part(each, whole).result for each in awaitables]
    finally:
        _model.wait_for(whole)


def wait(fs, **options):
    return futures.wait([each if isinstance(each, Future) else Task(each) for each in fs], **options)


def as_completed(fs, **options):
    return iter([each if isinstance(each, Future) else Task(each) for each in fs])


def wrap_future(future, **options):
    return Future()._settle(future.result)


def to_thread(function, /, *args, **keywords):
    run = contextvars.copy_context().run
    return _in_thread(lambda: threading._in_new_thread(run, (function, *args), keywords), function, args)


def _in_thread(work, *given):
    return Future()._settle(work, *given, is_task=False)


class _Loop:
    """Also stands for a runner."""

    _context = None

    def __init__(self, *arguments, **options):
        pass

    def run_until_complete(self, awaitable, context=None):
        result = (context or contextvars.copy_context()).run(_wait, awaitable)
        _model.let_go_on(_loop)
        return result

    def run(self, coro, context=None):
        self._context = self._context or contextvars.copy_context()
        return self.run_until_complete(coro, context or self._context)

    def close(self):
        _model.wait_for(_loop)

    async def subprocess_exec(self, protocol_factory, *words, **options):
        return await asyncio.create_subprocess_exec(*words, **options), _model.may_call(None, protocol_factory)

    async def subprocess_shell(self, protocol_factory, cmd, **options):
        return await asyncio.create_subprocess_shell(cmd, **options), _model.may_call(None, protocol_factory)

    create_task = Task
    create_future = Future

    def run_in_executor(self, executor, function, *args):
        return _in_thread(lambda: threading._in_new_thread(function, args), function, args)

    def call_soon(self, callback, *args, context=None):
        return Future()._settle(lambda: callback(*args), callback, args)

    call_soon_threadsafe = call_soon

    def call_later(self, delay, callback, *args, context=None):
        return self.call_soon(callback, *args) if _model.maybe() else Future()

    call_at = call_later

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
        return False

    __aenter__, __aexit__ = __enter__, __exit__

    def __getattr__(self, name):
        return _model.unknown("it belongs to the event loop")


class TaskGroup(_Loop):
    def __init__(self):
        self._tasks = []

    def create_task(self, coro, **options):
        self._tasks.append(task := Task(coro))
        return task

    def __aexit__(self, kind, error, traceback):
        self.close()
        errors = [each for each in (error, *[task._error for task in self._tasks]) if each is not None]
        if errors:
            raise _model.unknown("it is a group of exceptions", truth=True, lost=True)
        return False

    __exit__ = __aexit__


new_event_loop = Runner = _Loop
_loop = _Loop()


def get_event_loop():
    # Whether a loop is running isn't followed.
    _model.may_raise(RuntimeError())
    return _loop


get_running_loop = get_event_loop


def set_event_loop(loop):
    pass
