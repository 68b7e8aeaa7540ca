"""anyio's and asgiref's ways to run a function elsewhere. Here it runs at once."""

import asyncio
import functools


def run_sync(func, /, *args, **options):
    return func(*args)


def run(func, /, *args, **options):
    return asyncio.run(func(*args))


def sync_to_async(func=None, **options):
    return sync_to_async if func is None else func


def async_to_sync(awaitable=None, **options):
    if awaitable is None:
        return async_to_sync

    @functools.wraps(awaitable)
    def waiting(*args, **keywords):
        return asyncio.run(awaitable(*args, **keywords))

    return waiting
