"""The table of JavaScript's library models."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from chroma_lint.javascript.libraries import (
    assertions,
    containers,
    dotenv,
    file_system,
    mcp,
    node_process,
    paths,
    primitives,
    web,
)
from chroma_lint.javascript.libraries.conducts import conduct_of
from chroma_lint.javascript.libraries.named_files import behind_paths, note_handed_paths
from chroma_lint.javascript.semantics.library import Models

_CODED = (assertions, containers, dotenv, file_system, mcp, node_process, paths, primitives, web)
_SOURCES = Path(__file__).parent / "sources"
"""A `+` in a file's name stands for a slash in its module's."""
_HELPERS = ("mergeConfig", "defineConfig", "configDefaults", "defaultInclude", "defaultExclude")
_ALIASES = {
    **{f"{home}.{name}": f"runner-configuration.{name}" for home in ("vite", "vitest/config") for name in _HELPERS},
    **dict.fromkeys(
        ("vitest/config.defineProject", "vitest/config.defineWorkspace", "astro/config.getViteConfig"),
        "runner-configuration.defineConfig",
    ),
    "next/jest.js": "next/jest",
    "jest-environment-jsdom": "jest-environment-node",
    "fastify-autoload": "@fastify/autoload",
    "eventemitter3": "events",
}


@cache
def models() -> Models:
    return Models(
        functions={name: model for module in _CODED for name, model in getattr(module, "FUNCTIONS", {}).items()},
        values={name: value for module in _CODED for name, value in getattr(module, "VALUES", {}).items()},
        sources={file.stem.replace("+", "/"): file for file in sorted(_SOURCES.glob("*.js"))},
        conduct_of=conduct_of,
        note_unmodelled_call=note_handed_paths,
        behind_paths=behind_paths,
        aliases={**_ALIASES, **{name: to for each in _CODED for name, to in getattr(each, "ALIASES", {}).items()}},
    )
