"""The directories of the Chroma servers that a project starts for production."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from chroma_lint.chroma.names import is_test_name, says_chroma
from chroma_lint.project.data_files import read_json, read_text, read_yaml
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.system import machine

_IN_THE_IMAGE = ("/data", "/chroma/chroma", "/chroma/.chroma")


def served_directories(project: Project) -> frozenset[str]:
    """From npm scripts, Procfiles and Compose files. Whatever has a test word in its name is left out."""
    found: set[str] = set()
    for path in project.files:
        home, name = posixpath.split(path)
        with suppress(Unreadable):
            for label, directory in _in_file(project, path, name):
                if not is_test_name(f"{path} {label} {directory}") and "$" not in directory:
                    found.add(posixpath.normpath(posixpath.join(machine.absolute(home), directory)))
    return frozenset(found)


def _in_file(project: Project, path: str, name: str) -> Iterator[tuple[str, str]]:
    """Each directory, after the name of the script or service."""
    if name == "package.json":
        for script, line in _table(read_json(project.read(path)), "scripts").items():
            yield from ((script, directory) for directory in _run_on(str(line)))
    elif name == "Procfile":
        for line in read_text(project.read(path)).splitlines():
            yield from ((line.partition(":")[0], directory) for directory in _run_on(line))
    elif "compose" in name and name.endswith((".yml", ".yaml")):
        for service, description in _table(read_yaml(project.read(path)), "services").items():
            if isinstance(description, dict) and says_chroma(str(description.get("image"))):
                yield from ((str(service), directory) for directory in _mounted(description.get("volumes")))


def _table(document: Any, key: str) -> dict[str, Any]:
    table = document.get(key) if isinstance(document, dict) else None
    return table if isinstance(table, dict) else {}


def _run_on(line: str) -> list[str]:
    """The directory of `chroma run --path DIRECTORY`, if the line says that."""
    pairs = list(pairwise(word.strip("\"'") for word in line.replace("--path=", "--path ").split()))
    is_server = any(first in ("chroma", "chromadb") and second == "run" for first, second in pairs)
    return [second for first, second in pairs if is_server and first == "--path"]


def _mounted(volumes: object) -> Iterator[str]:
    for volume in volumes if isinstance(volumes, list) else ():
        parts = [volume.get("source"), volume.get("target")] if isinstance(volume, dict) else str(volume).split(":")
        if str(parts[0]).startswith((".", "/")) and any(str(each).rstrip("/") in _IN_THE_IMAGE for each in parts[1:2]):
            yield str(parts[0])
