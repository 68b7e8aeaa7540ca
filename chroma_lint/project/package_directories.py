"""The packages that setuptools installs from a directory of another name."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from chroma_lint.project.data_files import read_ini, read_toml
from chroma_lint.project.entry_points import given_to_setup, table_in
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable


def package_directories(project: Project) -> dict[str, str]:
    """By the packages' dotted names."""
    found: dict[str, str] = {}
    for path in project.files:
        home, manifest = posixpath.split(path)
        with suppress(Unreadable):
            for name, directory in _declared(project, path, manifest).items():
                inside = posixpath.normpath(posixpath.join(home, str(directory)))
                inside = "" if inside == "." else inside
                found.update({name: inside} if name and not f"/{inside}".endswith(f"/{name.replace('.', '/')}") else {})
    return found


def _declared(project: Project, path: str, manifest: str) -> dict[str, object]:
    if manifest == "pyproject.toml":
        return table_in(read_toml(project.read(path)), "tool", "setuptools", "package-dir")
    if manifest == "setup.cfg":
        lines = read_ini(project.read(path)).get("options", {}).get("package_dir", "").splitlines()
        return {name.strip(): directory.strip() for name, _, directory in (line.partition("=") for line in lines)}
    return table_in(given_to_setup(project.read(path), "package_dir")) if manifest == "setup.py" else {}
