"""`--chroma-real`: the real chromadb is imported first, and put back whenever a stub takes its place."""

from __future__ import annotations

import builtins
import importlib
import os
import subprocess
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from chroma_lint.runtime.stubs import is_stub


def is_chromadb(module_name: str) -> bool:
    return module_name.partition(".")[0] == "chromadb"


class RealChromadb:
    def __init__(self, root: Path, timeout: float, patches: pytest.MonkeyPatch) -> None:
        self.root = root
        self.collecting = True
        self.in_test_body = False
        self.modules: dict[str, Any] = {}
        self.members: dict[str, dict[str, Any]] = {}
        _rehearse_import(timeout)
        self.restore()
        chromadb = importlib.import_module("chromadb")
        if is_stub(root, "chromadb", chromadb):
            raise pytest.UsageError(f"--chroma-real: the import path leads to a stand-in, {chromadb.__file__}")
        self.restore()
        self.members = {name: _public_callables(module) for name, module in self.modules.items()}
        plain_import = builtins.__import__

        # Nothing can watch sys.modules, but a conftest may stub and import the application in one breath.
        def restoring_import(name: str, *args: Any, **kwargs: Any) -> Any:
            if is_chromadb(name) and not self.in_test_body and not is_chromadb(_importer(args)):
                self.restore()
            return plain_import(name, *args, **kwargs)

        patches.setattr(builtins, "__import__", restoring_import)

    def restore(self) -> None:
        for name in [name for name in list(sys.modules) if is_chromadb(name) and name not in self.modules]:
            module = sys.modules[name]
            if module is None or is_stub(self.root, name, module):
                del sys.modules[name]
            else:
                self.modules[name] = module
        sys.modules.update(self.modules)
        if self.collecting:
            # `sys.modules.setdefault(...)` hands a conftest the real module, which it then fills with fakes.
            for name, members in self.members.items():
                vars(self.modules[name]).update(members)

    def pytest_plugin_registered(self) -> None:
        self.restore()

    def pytest_collectstart(self) -> None:
        self.restore()

    def pytest_collection_finish(self) -> None:
        self.restore()
        self.collecting = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        """What a test stubs in its own body is its own business, such as how the application does without chromadb."""
        self.restore()
        self.in_test_body = True
        try:
            return (yield)
        finally:
            self.in_test_body = False


def _importer(import_arguments: tuple[Any, ...]) -> str:
    return str((import_arguments[0] or {}).get("__name__")) if import_arguments else ""


def _public_callables(module: object) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if callable(value) and not name.startswith("_")}


def _rehearse_import(timeout: float) -> None:
    """In a child process, because an import that hangs in native code can't be interrupted in this one."""
    command = [
        sys.executable,
        "-c",
        "import sys; sys.path[:] = sys.argv[1:]; import chromadb",
        *map(os.fspath, sys.path),
    ]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise pytest.UsageError(
            f"--chroma-real: importing chromadb took more than {timeout:g} s. If it is only slow, "
            "raise chroma_import_timeout."
        ) from None
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise pytest.UsageError(f"--chroma-real: chromadb can't be imported: {cause}")
