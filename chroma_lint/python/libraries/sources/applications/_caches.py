"""cachetools and async-lru. Nothing ever expires: the first call has already built whatever a later one would."""

import functools


def store(*arguments, **options):
    return {}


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


def lru_cache(maxsize=None, *arguments, **options):
    return functools.cache(maxsize) if callable(maxsize) else functools.cache
