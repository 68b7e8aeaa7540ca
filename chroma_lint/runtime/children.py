"""Hands the guard on to every Python program that this process starts, whatever environment a test gives it.

A variable carries the guard's settings. In the child, `chroma-lint.pth` acts on it even under `python -I`, and
`startup/sitecustomize.py` does where chroma-lint isn't installed.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from json import dumps, loads
from pathlib import Path
from types import ModuleType
from typing import Any

from chroma_lint.runtime.guard import Guard, inside_live_module
from chroma_lint.runtime.import_hook import after_import
from chroma_lint.runtime.interception import intercept
from chroma_lint.runtime.journal import Journal
from chroma_lint.runtime.patching import surround
from chroma_lint.runtime.policy import GuardSettings, Policy

VARIABLE = "CHROMA_LINT_GUARD"
STARTUP = str(Path(__file__).with_name("startup"))

_POPEN_ENV_POSITION = 11
_inherited: list[ExitStack] = []
"""What undoes the guard that this process got from its parent."""


def guard_this_process(guard: Guard, undo: ExitStack) -> None:
    """And all that it starts."""
    intercept(guard, undo)
    undo.enter_context(_environment_for_children(guard))
    surround(subprocess.Popen, "__init__", partial(_start_with_env, guard, _POPEN_ENV_POSITION), undo)
    for name in ("execve", "posix_spawn", "posix_spawnp"):
        surround(os, name, partial(_start_with_env, guard, 2), undo)
    for name in ("execv", "system"):
        surround(os, name, partial(_start, guard), undo)

    def patch_multiprocessing(module: ModuleType) -> None:
        surround(module.BaseProcess, "start", partial(_start, guard), undo)

    after_import({"multiprocessing.process": patch_multiprocessing}, undo)


def inherit_guard() -> None:
    """Runs as a child's interpreter starts."""
    if _inherited or not os.environ.get(VARIABLE):
        return
    handed = loads(os.environ[VARIABLE])
    policy = Policy(GuardSettings(**handed["settings"]), Journal(handed["journal"]))
    _inherited.append(ExitStack())
    guard_this_process(Guard(policy, handed["pytest"], handed["live"]), _inherited[0])


def drop_inherited_guard() -> None:
    """A child that runs the plugin itself, as an xdist worker does, fails its own tests."""
    for undo in _inherited:
        undo.close()


def _additions(guard: Guard, python_path: str | None) -> dict[str, str]:
    handed = {
        "settings": asdict(guard.policy.settings),
        "journal": guard.policy.journal.directory,
        "pytest": guard.pytest_pid,
        "live": guard.is_live_throughout or inside_live_module(),
    }
    entries = [entry for entry in python_path.split(os.pathsep) if entry != STARTUP] if python_path else []
    return {VARIABLE: dumps(handed), "PYTHONPATH": os.pathsep.join([STARTUP, *entries])}


@contextmanager
def _environment_for_children(guard: Guard) -> Iterator[None]:
    additions = _additions(guard, os.environ.get("PYTHONPATH"))
    before = {name: os.environ.get(name) for name in additions if os.environ.get(name) != additions[name]}
    os.environ.update({name: additions[name] for name in before})
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _start(guard: Guard, start: Any, *args: Any, **kwargs: Any) -> Any:
    """A test may have cleared or changed `os.environ`."""
    with _environment_for_children(guard):
        return start(*args, **kwargs)


def _start_with_env(guard: Guard, position: int, start: Any, *args: Any, **kwargs: Any) -> Any:
    if len(args) > position and args[position] is not None:
        return start(*args[:position], _with_guard(guard, args[position]), *args[position + 1 :], **kwargs)
    if kwargs.get("env") is not None:
        return start(*args, **{**kwargs, "env": _with_guard(guard, kwargs["env"])})
    return _start(guard, start, *args, **kwargs)


def _with_guard(guard: Guard, environment: Mapping[Any, Any]) -> dict[str, Any]:
    given = {os.fsdecode(name): value for name, value in environment.items()}
    return given | _additions(guard, os.fsdecode(given.get("PYTHONPATH", "")))
