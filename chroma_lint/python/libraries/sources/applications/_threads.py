"""anyio's and asgiref's ways to run a function elsewhere. Here it runs at once."""

import asyncio
import functools
import threading


def run_sync(func, /, *args, **options):
    return threading._in_a_worker(func, *args)


def run(func, /, *args, **options):
    return asyncio.run(func(*args))


def sync_to_async(func=None, **options):
    if func is None:
        return functools.partial(sync_to_async, **options)
    if options.get("thread_sensitive", True):
        return func
    return functools.wraps(func)(lambda *args, **keywords: threading._in_a_worker(func, *args, **keywords))


def async_to_sync(awaitable=None, **options):
    if awaitable is None:
        return async_to_sync

    @functools.wraps(awaitable)
    def waiting(*args, **keywords):
        return asyncio.run(awaitable(*args, **keywords))

    return waiting
