"""Switches the plugin's parts on, before any conftest loads."""

from __future__ import annotations

import math
import os
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from chroma_lint.project.cache import cache_directory
from chroma_lint.project.config import load_settings
from chroma_lint.project.discovery import find_root
from chroma_lint.project.settings import Settings
from chroma_lint.project.tables import CannotCheck
from chroma_lint.runtime import fixtures
from chroma_lint.runtime.children import VARIABLE, drop_inherited_guard, guard_this_process
from chroma_lint.runtime.guard import Guard
from chroma_lint.runtime.honest_skip import HonestSkip
from chroma_lint.runtime.interception import note_temp_directory
from chroma_lint.runtime.journal import OwnJournal
from chroma_lint.runtime.outcomes import Outcomes
from chroma_lint.runtime.patching import surround
from chroma_lint.runtime.policy import GuardSettings, Policy
from chroma_lint.runtime.real_chromadb import RealChromadb
from chroma_lint.runtime.recording import Recording

_WORDS_FOR_ON = ("true", "1", "yes", "on")
_NEEDED_BY_ANALYSIS = ("CHROMA_LINT_", "HOME", "LD_LIBRARY", "LOCALAPPDATA", "PATH", "PYTHON", "SYSTEMROOT", "XDG_")


def activate(config: pytest.Config) -> None:
    options = config.known_args_namespace
    try:
        root = find_root(config.rootpath)
        settings = load_settings(root)
    except CannotCheck as error:
        raise pytest.UsageError(f"chroma-lint: {error}") from None
    patches = pytest.MonkeyPatch()
    config.add_cleanup(patches.undo)
    for flag in settings.flags:
        patches.setenv(flag, _flag_value(config, flag))

    drop_inherited_guard()
    undo = ExitStack()
    config.add_cleanup(undo.close)
    journal = OwnJournal(
        undo.enter_context(tempfile.TemporaryDirectory(prefix="chroma-lint-", ignore_cleanup_errors=True)), undo
    )
    policy = config.stash[fixtures.POLICY] = Policy(_guard_settings(root, settings), journal)
    guard = Guard(policy, os.getpid())
    guard_this_process(guard, undo)
    surround(pytest.TempPathFactory, "getbasetemp", partial(note_temp_directory, guard), undo)
    real_chromadb = RealChromadb(root, _import_timeout(config), patches) if options.chroma_real else None
    parts = {
        "outcomes": Outcomes(journal),
        "fixtures": fixtures,
        "honest-skip": HonestSkip(root, settings.allowed_stubs, real_chromadb, patches),
        "real-chromadb": real_chromadb,
        "recording": Recording(policy, options.chroma_record) if options.chroma_record else None,
    }
    for name, part in parts.items():
        if part is not None:
            config.pluginmanager.register(part, f"chroma-lint-{name}")


def _guard_settings(root: Path, settings: Settings) -> GuardSettings:
    inherited = ((name, value) for name, value in os.environ.items() if name != VARIABLE)
    return GuardSettings(
        root=str(root),
        flag=settings.flags[0],
        test_names=settings.test_names,
        disposable_hosts=settings.disposable_hosts,
        require_namespace=settings.require_namespace,
        temp_roots=[os.path.realpath(name) for name in ("/tmp", tempfile.gettempdir())],
        adoptions=str(cache_directory() / "chroma-lint-test-databases"),
        python=sys.executable,
        environment={name: value for name, value in inherited if name.startswith(_NEEDED_BY_ANALYSIS)},
    )


def _flag_value(config: pytest.Config, flag: str) -> str:
    inherited = os.environ.get(flag, "")
    return str(config.getini("chroma_flag_value")) or (inherited if inherited.lower() in _WORDS_FOR_ON else "true")


def _import_timeout(config: pytest.Config) -> float:
    try:
        seconds = float(config.getini("chroma_import_timeout"))
    except (TypeError, ValueError):
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise pytest.UsageError('chroma_import_timeout must be a number of seconds above 0, such as "60"')
    return seconds
