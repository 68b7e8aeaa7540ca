"""cachetools and async-lru. A full cache forgets everything, and an entry with a time to live may have expired."""

import functools

import _model

_EXPIRED = "the cache's entry may have expired"


class Cache(dict):
    def __init__(self, maxsize=None, ttl=None, *arguments, **options):
        self.maxsize, self.ttl = maxsize, ttl

    def __contains__(self, key):
        return dict.__contains__(self, key) and not (self.ttl and _model.perhaps(_EXPIRED))

    def get(self, key, default=None):
        return self[key] if key in self else default

    def __setitem__(self, key, value):
        if self.maxsize is not None and _model.is_true(len(self) >= self.maxsize):
            self.clear()
        dict.__setitem__(self, key, value)


def cached(cache, *arguments, **options):
    def decorator(function):
        @functools.wraps(function)
        def caching(*args, **keywords):
            key = (function, args, tuple(keywords.items()))
            if key not in cache:
                cache[key] = function(*args, **keywords)
            return cache[key]

        caching.cache = cache
        caching.cache_clear = cache.clear
        return caching

    return decorator


class _Uncertain(dict):
    def __contains__(self, key):
        return dict.__contains__(self, key) and _model.unknown("a library's cache may hold a result", doubtful=True)


def perhaps_cached(function):
    """For a decorator that has no model, and may be a cache."""
    return cached(_Uncertain())(function)


def lru_cache(maxsize=128, typed=False, *, ttl=None, **options):
    return functools.lru_cache(maxsize) if ttl is None else cached(Cache(maxsize, ttl))


def ttl_cache(maxsize=128, ttl=600, *arguments, **options):
    return ttl_cache()(maxsize) if callable(maxsize) else lru_cache(maxsize, ttl=ttl)
