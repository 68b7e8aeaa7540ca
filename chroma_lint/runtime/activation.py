"""Switches the plugin's parts on, before any conftest loads."""

from __future__ import annotations

import math
import os

import pytest

from chroma_lint.project.config import load_settings
from chroma_lint.project.discovery import find_root
from chroma_lint.project.tables import CannotCheck
from chroma_lint.runtime import fixtures
from chroma_lint.runtime.guard import Guard
from chroma_lint.runtime.honest_skip import HonestSkip
from chroma_lint.runtime.interception import intercept
from chroma_lint.runtime.outcomes import Outcomes
from chroma_lint.runtime.real_lane import RealLane
from chroma_lint.runtime.recording import Recording
from chroma_lint.runtime.stores import Policy

_WORDS_FOR_ON = ("true", "1", "yes", "on")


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

    guard = Guard(Policy(root, settings, options.basetemp))
    intercept(guard, patches)
    lane = RealLane(root, _import_timeout(config), patches) if options.chroma_real else None
    parts = {
        "outcomes": Outcomes(guard),
        "fixtures": fixtures,
        "honest-skip": HonestSkip(root, settings.allowed_stubs, lane, patches),
        "real-lane": lane,
        "recording": Recording(guard, options.chroma_record) if options.chroma_record else None,
    }
    for name, part in parts.items():
        if part is not None:
            config.pluginmanager.register(part, f"chroma-lint-{name}")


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
