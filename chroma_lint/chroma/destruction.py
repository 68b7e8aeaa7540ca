"""Whether something that a test destroys is production's."""

from __future__ import annotations

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from chroma_lint.chroma.events import Destruction
from chroma_lint.chroma.production import Production
from chroma_lint.chroma.safety import DATA_FILE, describe_store, is_for_tests, is_real
from chroma_lint.project.settings import Settings
from chroma_lint.project.tree import Project
from chroma_lint.system import machine
from chroma_lint.system.removals import Removal


class Damage(NamedTuple):
    message: str
    remedy: str


def damage_of(event: Destruction | Removal, settings: Settings, production: Production) -> Damage | None:
    if isinstance(event, Removal):
        return _damage_on_disk(event, production)
    verb = "calls" if event.doubt is None else "may call"
    for target in event.targets:
        if not is_real(target.store, settings, production):
            continue
        store, namespace = describe_store(target.store), "/".join(target.namespace)
        if event.call == "reset":
            message = f"{event.entry} {verb} reset(), which wipes every tenant and database {store}"
            return Damage(message, "Delete the test database or its collections instead.")
        if not is_for_tests(target, settings, production) and "*" not in namespace:
            why = "production uses" if target.namespace in production.namespaces else "is no test namespace"
            message = f"{event.entry} {verb} {event.call}() on {namespace} {store}, which {why}"
            return Damage(message, "Delete only the tests' own databases. If this is one, list it in `test-names`.")
    return None


def within_reach(event: Destruction | Removal, production: Production, project: Project) -> Production:
    """Without the directories that git would spare."""
    if not isinstance(event, Removal) or event.spares == "nothing":
        return production

    def is_ignored(directory: str) -> bool:
        inside = machine.in_project(f"{directory}/{DATA_FILE}")
        return inside is not None and project.is_ignored(inside)

    taken = (each for each in production.directories if is_ignored(each) != (event.spares == "ignored"))
    return replace(production, directories=frozenset(taken))


def _damage_on_disk(removal: Removal, production: Production) -> Damage | None:
    directory = next((path for path in sorted(production.directories) if _removes(removal, path)), None)
    if directory is None:
        return None
    removed, store = machine.describe(removal.path), machine.describe(directory)
    what = "which holds production's store" if removed == store else f"and with it production's store in {store}"
    verb, whither = ("move", "away") if removal.is_move else ("delete", "from disk")
    message = f"{removal.entry} {f'{verb}s' if removal.doubt is None else f'may {verb}'} {removed} {whither}, {what}"
    return Damage(message, f"Point the code at a temporary directory in this test, or mock the call that {verb}s.")


def _removes(removal: Removal, directory: str) -> bool:
    holders = [directory, *map(str, PurePosixPath(directory).parents)] if removal.is_recursive else []
    paths = [*holders, f"{directory}/{DATA_FILE}"]
    if not removal.is_pattern:
        return removal.path in paths and "*" not in removal.path
    in_reach = (path for path in paths if removal.is_deep or path.count("/") == removal.path.count("/"))
    patterns = (removal.path, *(f"*{part}*" for part in removal.filters))
    return any(all(fnmatchcase(path, pattern) for pattern in patterns) for path in in_reach)
