"""Makes `pytest.importorskip` skip on a stub, as it does on a missing package."""

from __future__ import annotations

import sys
from fnmatch import fnmatchcase
from functools import wraps
from pathlib import Path
from typing import Any

import pytest

from chroma_lint.runtime.real_chromadb import RealChromadb, is_chromadb
from chroma_lint.runtime.stubs import is_stub, origins


class HonestSkip:
    def __init__(
        self, root: Path, allowed: tuple[str, ...], real_chromadb: RealChromadb | None, patches: pytest.MonkeyPatch
    ):
        self.root = root
        self.allowed = allowed
        self.plugins: list[object] = []
        self.running: set[str] = set()
        original = pytest.importorskip

        @wraps(original)
        def importorskip(modname: str, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if real_chromadb is not None and is_chromadb(modname):
                real_chromadb.restore()
                try:
                    return original(modname, *args, **kwargs)
                except pytest.skip.Exception as skipped:
                    raise pytest.fail.Exception(f"--chroma-real allows no skip: {skipped}", pytrace=False) from None
            # Before, because a stub can make the import itself fail; after, because a finder may serve one.
            self._skip_on_stub(modname)
            module = original(modname, *args, **kwargs)
            self._skip_on_stub(modname)
            return module

        patches.setattr(pytest, "importorskip", importorskip)

    def pytest_plugin_registered(self, plugin: object) -> None:
        self.plugins.append(plugin)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.running = {getattr(item, "originalname", item.name), *getattr(item, "fixturenames", ())}

    def _skip_on_stub(self, wanted: str) -> None:
        __tracebackhide__ = True
        name = wanted
        while name and name not in sys.modules:
            name = name.rpartition(".")[0]
        module = sys.modules.get(name)
        if module is None or self._is_allowed(name) or not is_stub(self.root, name, module, self.plugins):
            return
        places = " or ".join(origins(self.root, name, module, self.running, self.plugins))
        reason = f"{name!r} is a stub, not the real module" + (f"; installed at {places}" if places else "")
        pytest.skip(reason, allow_module_level=True)

    def _is_allowed(self, name: str) -> bool:
        return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in self.allowed)
