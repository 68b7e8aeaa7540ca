"""The table of Python's library models."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from chroma_lint.engine.source import names
from chroma_lint.python.libraries import (
    background,
    imports,
    interpreter,
    introspection,
    mock,
    paths,
    primitives,
    standard,
    third_party,
)
from chroma_lint.python.libraries.conduct import CONDUCTS
from chroma_lint.python.semantics.library import Models

_CODED = (background, imports, interpreter, introspection, mock, paths, primitives, standard, third_party)
_SOURCES = Path(__file__).parent / "sources"
_KEEP_DATA = names(
    "_cases _omegaconf _dynaconf _variables _streamlit builtins pytest pytest_mock unittest unittest.mock"
)
"""The models whose spare arguments are the project's own data, rather than options."""
_ALIASES = {
    "mock": "unittest.mock",
    "asynctest.mock": "unittest.mock",
    "posixpath": "os.path",
    "builtins.open": "io.open",
    "_pytest.monkeypatch": "pytest",
    "_pytest.outcomes": "pytest",
    "unittest.case": "unittest",
    "pytest_asyncio.fixture": "pytest.fixture",
    "importlib_metadata": "importlib.metadata",
    **{f"pkg_resources.{name}": f"importlib.metadata.{name}" for name in ("iter_entry_points", "load_entry_point")},
    "importlib.machinery": "importlib.util",
}


@cache
def models() -> Models:
    return Models(
        functions={name: model for module in _CODED for name, model in module.FUNCTIONS.items()},
        values={name: value for module in _CODED for name, value in getattr(module, "VALUES", {}).items()},
        sources={file.stem: file for file in sorted(_SOURCES.rglob("*.py"))},
        aliases={**_ALIASES, **standard.ALIASES, **third_party.ALIASES},
        conducts=CONDUCTS,
        leave_options_out=frozenset(file.stem for file in _SOURCES.rglob("*.py")) - _KEEP_DATA,
    )
