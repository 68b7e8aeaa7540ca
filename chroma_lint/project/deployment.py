"""What a project's manifests and deployment files tell a launcher to start."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from chroma_lint.project.data_files import read_ini, read_json, read_text, read_toml
from chroma_lint.project.entry_points import given_to_setup
from chroma_lint.project.tree import SOURCE_SUFFIXES, Project
from chroma_lint.project.unreadable import Unreadable

_DEPLOYMENT_FILES = (
    *("Procfile*", "*Dockerfile*", "*.dockerfile", "Containerfile*", "*compose*.y*ml", "*.service", "*.plist"),
    *("supervisor*.conf", "supervisor*.ini", "uwsgi*.ini", "*crontab*", "*.cron", "ecosystem.config.*", "pm2*.json"),
    *("fly.toml", "railway.*", "nixpacks.toml", "wrangler.*", "vercel.json", "langgraph.json", "zappa_settings.*"),
    *("app.y*ml", "render.y*ml", "heroku.yml", "serverless.y*ml", "template.y*ml"),
)
_TEST_RUNNERS = frozenset({"pytest", "py.test", "unittest", "jest", "vitest", "mocha", "playwright", "--test"})
_ONLY_MOVE_FILES = frozenset({"COPY", "ADD", "RUN", "cp", "rm", "mv", "chmod", "chown"})
_FOR_TESTS = re.compile(r"(?:^|[/._-])(?:tests?|e2e|ci)(?:$|[/._:-])")
_WORD = re.compile(r"[\w./@-]+")


class Started(NamedTuple):
    name: str
    """A path or a dotted name, as it is written. Many are no file of the project."""
    is_exported: bool
    """The package offers it to its users. Otherwise a command names it, which may be one that runs tests."""


def started_by_launchers(project: Project) -> set[Started]:
    started: set[Started] = set()
    for path in project.files:
        with suppress(Unreadable):
            started.update(Started(name, True) for name in _exported(project, path))
            for line in _commands(project, path):
                started.update(Started(name, False) for name in _names_in(project, line, {path}))
    return started


def _exported(project: Project, path: str) -> Iterator[str]:
    directory, name = posixpath.split(path)
    if not {"test", "tests", "e2e"}.isdisjoint(directory.split("/")):
        return
    if name == "pyproject.toml":
        data = read_toml(project.read(path))
        tables = [_at(data, "project", key) for key in ("scripts", "gui-scripts", "entry-points")]
        tables += [_at(data, "tool", "poetry", key) for key in ("scripts", "plugins")]
        yield from (target.partition(":")[0].strip() for target in _strings(tables))
    elif name == "setup.cfg":
        for group in _strings(read_ini(project.read(path)).get("options.entry_points")):
            yield from re.findall(r"=\s*([\w.]+)", group)
    elif name == "setup.py":
        for group in _strings(given_to_setup(project.read(path), "entry_points")):
            yield from re.findall(r"=\s*([\w.]+)", group)
    elif name == "package.json":
        data = read_json(project.read(path))
        targets = _strings([_at(data, key) for key in ("main", "module", "bin", "exports")])
        yield from (posixpath.normpath(posixpath.join(directory, target)) for target in targets)


def _commands(project: Project, path: str) -> Iterator[str]:
    name = posixpath.basename(path)
    if _FOR_TESTS.search(path):
        return
    if name == "package.json":
        scripts = _at(read_json(project.read(path)), "scripts")
        for script, line in scripts.items() if isinstance(scripts, dict) else ():
            if script.partition(":")[0] in ("start", "serve", "worker", "dev"):
                yield from _strings(line)
    elif any(fnmatchcase(name, pattern) for pattern in _DEPLOYMENT_FILES):
        yield from _lines(project, path)
    elif name.endswith((".yaml", ".yml")) and not path.startswith(".") and b"containers:" in project.read(path):
        yield from _lines(project, path)  # Kubernetes


def _lines(project: Project, path: str) -> list[str]:
    return read_text(project.read(path)).replace("\\\n", " ").splitlines()


def _names_in(project: Project, line: str, seen: set[str]) -> Iterator[str]:
    """The words of a command, and those of the shell scripts that it runs."""
    words = _WORD.findall(line.partition("#")[0])
    if _TEST_RUNNERS.intersection(words) or _ONLY_MOVE_FILES.intersection(words[:1]):
        return
    for word in words:
        if word.endswith(".sh"):
            ending = f"/{posixpath.basename(word)}"
            for script in [path for path in project.files if f"/{path}".endswith(ending) and path not in seen]:
                seen.add(script)
                for inner in () if _FOR_TESTS.search(script) else _lines(project, script):
                    yield from _names_in(project, inner, seen)
        elif not word.startswith("-"):
            yield word


def may_name(name: str, path: str) -> bool:
    """Whether a launcher may mean that file: `app/jobs.py`, `/srv/app/jobs.py`, `app.jobs`, `app/jobs.handler`."""
    module = posixpath.splitext(path)[0].split("/")
    if name.endswith(SOURCE_SUFFIXES):
        steps = [step for step in posixpath.splitext(name)[0].split("/") if step.strip(".")]
        steps = steps[1:] if steps[:1] in (["dist"], ["build"]) else steps  # compiled from a directory of sources
        return bool(steps) and module[-len(steps) :] == steps[-len(module) :]
    steps = re.split(r"[./]", name.lstrip("./"))
    if module[-1] in ("__init__", "__main__", "index") and len(module) > 1:
        module.pop()
    if len(steps) == 1 and steps[0] in ("test", "tests"):  # a common word, as in a health check
        return False
    return any(part and module[-len(part) :] == part for part in (steps, steps[:-1] if len(steps) > 2 else steps))


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _strings(data: Any) -> Iterator[str]:
    """At any depth, without pytest's plugins."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _strings([value for key, value in data.items() if key != "pytest11"])
    elif isinstance(data, list):
        yield from (text for item in data for text in _strings(item))
