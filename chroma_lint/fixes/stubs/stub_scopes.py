"""Keeps the stubs in sys.modules to the tests that want them."""

from __future__ import annotations

import importlib.util
import sys
from types import ModuleType
from typing import Any

_set_aside: dict[str, Any] = {}
"""The real modules that a stub hides. Some can't be imported a second time."""


class OwnModules:
    """What happens inside to these modules and their submodules stays inside."""

    def __init__(self, *names: str) -> None:
        self._names = names
        self._own: dict[str, Any] | None = None
        self._others: dict[str, Any] = {}

    def __enter__(self) -> None:
        self._others = _among(sys.modules, self._names)
        if self._own is not None:
            _switch(self._names, self._own)

    def __exit__(self, *error: object) -> None:
        self._own = _among(sys.modules, self._names)
        _switch(self._names, self._others)

    enter, leave = __enter__, __exit__


class WithoutStubs:
    """Inside, importing these modules gives the real ones, or fails."""

    def __init__(self, *names: str) -> None:
        self._names = names
        self._stubs: dict[str, dict[str, Any]] = {}

    def __enter__(self) -> None:
        for name in self._names:
            # No loader made a stub.
            if name in sys.modules and getattr(getattr(sys.modules[name], "__spec__", None), "loader", None) is None:
                self._stubs[name] = _among(sys.modules, (name,))
                _switch((name,), _among(_set_aside, (name,)))

    def __exit__(self, *error: object) -> None:
        for name, stubs in self._stubs.items():
            _set_aside.update(_among(sys.modules, (name,)))
            _switch((name,), stubs)
        self._stubs = {}

    enter, leave = __enter__, __exit__


def find_real_spec(name: str, package: str | None = None) -> Any:
    """Like importlib.util.find_spec, but a stub doesn't count."""
    with WithoutStubs(name.partition(".")[0], name):
        return importlib.util.find_spec(name, package)


def _among(modules: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    prefixes = tuple(name + "." for name in names)
    return {name: modules[name] for name in list(modules) if (name + ".").startswith(prefixes)}


def _switch(names: tuple[str, ...], wanted: dict[str, Any]) -> None:
    loaded = _among(sys.modules, names)
    for name in loaded:
        del sys.modules[name]
    sys.modules.update(wanted)
    # `from package import module` looks at the package before sys.modules.
    for name in {**loaded, **wanted}:
        parent, _, child = name.rpartition(".")
        package, old, new = sys.modules.get(parent), loaded.get(name), wanted.get(name)
        if old is not new and isinstance(package, ModuleType) and vars(package).get(child, old) is old:
            if new is None:
                vars(package).pop(child, None)
            else:
                setattr(package, child, new)
