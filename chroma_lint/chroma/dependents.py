"""The packages through which a project can get to Chroma."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from chroma_lint.chroma.names import says_chroma
from chroma_lint.project.data_files import read_json
from chroma_lint.project.dependencies import dependency_modules
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable

_WRAPPERS = frozenset({"crewai", "crewai-tools", "embedchain", "mem0ai", "praisonaiagents", "vanna"})
"""These can open Chroma although neither their names nor the code that uses them need say so."""
_NOT_THE_DATABASE = frozenset({"chroma-lint", "chroma-js", "@types/chroma-js"})


def chroma_dependencies(project: Project) -> tuple[str, ...]:
    """The declared dependencies that are Chroma, or a wrapper around it."""
    declared = {*(name.replace("_", "-") for name in dependency_modules(project)), *_node_packages(project)}
    return tuple(sorted(filter(_leads_to_chroma, declared - _NOT_THE_DATABASE)))


def _leads_to_chroma(package: str) -> bool:
    return package in _WRAPPERS or says_chroma(package)


def _node_packages(project: Project) -> Iterator[str]:
    for path in project.files:
        if posixpath.basename(path) == "package.json":
            with suppress(Unreadable):
                manifest = read_json(project.read(path))
                for key, packages in manifest.items() if isinstance(manifest, dict) else ():
                    if key.lower().endswith("dependencies") and isinstance(packages, dict):
                        yield from packages
