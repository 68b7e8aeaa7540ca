"""Directories that lie in a project but aren't its source: environments, caches and build output."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from chroma_lint.project.disk import read_file
from chroma_lint.project.unreadable import Unreadable

VCS_DIRECTORIES = frozenset({".git", ".hg", ".svn", ".jj", ".bzr"})
INSTALLED_PACKAGES = frozenset({"site-packages", "dist-packages", "node_modules"})

_NEVER_SOURCE = {
    *VCS_DIRECTORIES,
    *INSTALLED_PACKAGES,
    *("__pypackages__", ".eggs", ".tox", ".nox", ".pixi", ".direnv"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints", ".cache"),
    *("bower_components", ".yarn", ".pnpm-store", ".parcel-cache", ".turbo", ".nyc_output"),
    *(".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".docusaurus", ".vercel", ".serverless"),
}
_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_JAVASCRIPT_OUTPUT = frozenset({"dist", "build", "out", "coverage"})
_GENERATED = (".map", ".min.js", ".tsbuildinfo", "asset-manifest.json", "index.html", "lcov.info")
_SETUPTOOLS_OUTPUT = re.compile(r"lib|(lib|bdist|temp|scripts)[.-].+")


def is_foreign_name(name: str) -> bool:
    return name in _NEVER_SOURCE or name.endswith((".egg-info", ".dist-info"))


def is_foreign(directory: str, entries: Collection[str]) -> bool:
    """Judges a directory by the names in it and beside it."""
    if any(mark in entries for mark in _MARKS) or (".git" in entries and _is_second_worktree(directory)):
        return True
    parent, name = os.path.split(directory)
    if name in _JAVASCRIPT_OUTPUT:
        return _is_javascript_output(parent, name, entries)
    return os.path.basename(parent) == "build" and _is_setuptools_output(parent, name, entries)


def _is_javascript_output(parent: str, name: str, entries: Collection[str]) -> bool:
    if not os.path.exists(os.path.join(parent, "package.json")):
        return False
    handwritten = (entry.endswith((".py", ".ts", ".tsx", ".mts", ".cts")) and ".d." not in entry for entry in entries)
    if any(handwritten):
        return False
    if name == "dist" or any(entry.endswith(_GENERATED) for entry in entries):
        return True
    out_dir = rf'"outDir"\s*:\s*"(\./)?{name}/?"'
    return re.search(out_dir.encode(), _contents(parent, "tsconfig.json")) is not None


def _is_setuptools_output(build: str, name: str, entries: Collection[str]) -> bool:
    if not _SETUPTOOLS_OUTPUT.fullmatch(name) or "__init__.py" in entries:
        return False
    beside = (os.path.join(os.path.dirname(build), file) for file in ("setup.py", "setup.cfg", "pyproject.toml"))
    return any(map(os.path.exists, beside)) and not os.path.exists(os.path.join(build, "__init__.py"))


def _is_second_worktree(directory: str) -> bool:
    """Another checkout of the same repository. A submodule is part of the project."""
    return re.search(rb"[/\\]worktrees[/\\][^/\\]+\Z", _contents(directory, ".git")) is not None


def _contents(directory: str, name: str) -> bytes:
    try:
        return read_file(os.path.join(directory, name))
    except Unreadable:
        return b""
