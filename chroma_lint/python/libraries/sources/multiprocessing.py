"""A child process runs to its end as soon as it is started."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from queue import Queue

import _model

SimpleQueue = JoinableQueue = Queue


class Process(threading._Worker):
    def start(self):
        _model.apart(lambda: _model.in_child(self.run, True, self, getattr(self, "_args", ())))


class _Result:
    def __init__(self, get):
        self.get = get

    def __getattr__(self, name):
        return _model.unknown("it belongs to a pool")


class _Pool:
    def __init__(self, processes=None, initializer=None, initargs=(), *arguments, **options):
        super().__init__(initializer=initializer, initargs=initargs)

    def apply_async(self, func, args=(), kwds=None, callback=None, error_callback=None):
        future = self.submit(func, *args, **(kwds or {}))
        if callback is not None and future.exception() is None:
            callback(future.result())
        return _Result(future.result)

    def apply(self, func, args=(), kwds=None):
        return self.apply_async(func, args, kwds).get()

    def starmap(self, func, iterable, chunksize=None):
        return [self.apply(func, row) for row in iterable]

    def map(self, func, iterable, chunksize=None):
        return self.starmap(func, zip(iterable))

    def map_async(self, func, iterable, *arguments, **options):
        results = self.map(func, iterable)
        return _Result(lambda timeout=None: results)

    imap = imap_unordered = map


class Pool(_Pool, ProcessPoolExecutor):
    pass


class ThreadPool(_Pool, ThreadPoolExecutor):
    pass


def get_context(method=None):
    return multiprocessing
