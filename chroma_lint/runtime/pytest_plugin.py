"""pytest's entry point. Every pytest run loads this, so it only declares options until one switches it on."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("chroma-lint")
    group.addoption(
        "--chroma-isolate",
        action="store_true",
        help="set the test flag, create test databases on connect, and fail tests that reach any other real database",
    )
    group.addoption(
        "--chroma-real",
        action="store_true",
        help="isolate, and use the real chromadb: stubs can't replace it, and the run fails if it is missing or hangs",
    )
    group.addoption(
        "--chroma-record",
        metavar="FILE",
        help="isolate, write where each client went to FILE, and compare that with chroma-lint's verdicts",
    )
    parser.addini("chroma_isolate", "always run as with --chroma-isolate", type="bool", default=False)
    parser.addini("chroma_flag_value", "the word that turns the test flag on (default: true)", default="")
    parser.addini("chroma_import_timeout", "seconds that --chroma-real waits for chromadb to import", default="60")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    try:
        configured = early_config.getini("chroma_isolate")
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise pytest.UsageError(f"chroma_isolate must be true or false: {error}") from None
    if configured or options.chroma_isolate or options.chroma_real or options.chroma_record:
        from chroma_lint.runtime.activation import activate

        activate(early_config)


def pytest_configure(config: pytest.Config) -> None:
    # Declared even when off, or a marked suite would fail under --strict-markers.
    config.addinivalue_line("markers", "chroma_live: this test reaches a real Chroma database on purpose")
