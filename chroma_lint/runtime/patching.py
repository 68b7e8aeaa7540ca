"""Changes other modules' functions in a way that can be undone. A guarded child has no pytest to do it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import Any

Around = Callable[..., Any]
"""Takes the original function and its arguments."""


def surround(owner: Any, name: str, around: Around, undo: ExitStack) -> None:
    """Has `around` called in place of a module's or a class's function, if it has one of that name."""
    if name in vars(owner):
        original = vars(owner)[name]
        undo.callback(setattr, owner, name, original)
        wrapper = _wrap(original, around)
        if inspect.ismodule(owner):
            wrapper.__module__ = owner.__name__  # pickle would look for `os.system` in `posix`.
        setattr(owner, name, wrapper)


def _wrap(method: Any, around: Around) -> Any:
    if isinstance(method, classmethod):
        return classmethod(_wrap(method.__func__, around))

    @wraps(method)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return around(method, *args, **kwargs)

    @wraps(method)
    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return await around(method, *args, **kwargs)

    # Autospecced mocks tell the two kinds apart.
    return guarded_async if inspect.iscoroutinefunction(method) else guarded
