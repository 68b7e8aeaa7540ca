"""What the search has to look into: the events that a finding may rest on, and what leaves them in doubt."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial

from chroma_lint.chroma.construction import constructors_for
from chroma_lint.chroma.destruction import damage_of
from chroma_lint.chroma.events import Connection, Destruction, RejectedName
from chroma_lint.chroma.production import NOTHING, Production
from chroma_lint.chroma.safety import cause_in, safety_of
from chroma_lint.chroma.ways import judge_way
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition, Facts, names
from chroma_lint.engine.values import Cause
from chroma_lint.project.settings import Settings
from chroma_lint.proof.bench import Interests
from chroma_lint.proof.reach import DESTRUCTION, DESTRUCTION_BY_A_TEST, NEEDS_NO_SITE, REMOVAL, REMOVAL_BY_A_TEST
from chroma_lint.proof.search import Concern
from chroma_lint.results import Place
from chroma_lint.system.files import Removal

_ADMINISTER = names("AdminClient delete_database deleteDatabase create_database createDatabase")
_RESET = names("reset areset")
_DELETE_TREES = names("rmtree rm rmSync rmdirSync rimraf emptyDir emptyDirSync removeSync")
_TAKE_FROM_DISK = _DELETE_TREES | names("unlink unlinkSync rename renames renameSync moveSync move_into send2trash")
_FILE_MODULES = names("os shutil pathlib aiofiles fs fs-extra")
_COMMANDS = _DELETE_TREES | {"mv", "unlink"}
_IN_A_LINE = ("/rm", "/mv", "rmtree", *(f"{name} " for name in ("rm", "mv", "rimraf", "unlink")))
_RUN_COMMANDS = names("subprocess system popen child_process execa shelljs")


def interests(codebase: Codebase, is_test_code: Callable[[str], bool]) -> Interests:
    @cache
    def names_an_admin_client(language: str) -> bool:
        """IndexedDB and many a driver delete databases too."""
        described = constructors_for(codebase.settings.constructors, language).items()
        words = {name.rpartition(".")[2] for name, each in described if each.returns == "admin"}
        return any(codebase.spells_any(path, words) for path in codebase.sources(language))

    @cache
    def spells_a_command(path: str) -> bool:
        texts = codebase.scan(path).texts
        return texts.has_any(_COMMANDS) or any(map(texts.holds, _IN_A_LINE))

    @cache
    def commands_that_delete(language: str) -> frozenset[str]:
        """The variables that may hold one."""
        paths = filter(spells_a_command, codebase.sources(language))
        outlines = (unit.outline for unit in map(codebase.unit, paths) if unit is not None)
        holders = (each for outline in outlines for each in outline if each.kind == "statement")
        spelt = (each for each in holders if each.mentions & _COMMANDS)
        return frozenset(name for each in spelt for name in each.defines if name not in each.facts.calls)

    def other_targets(path: str, definition: Definition, facts: Facts, library_names: Collection[str]) -> int:
        language = "python" if path.endswith(".py") else "javascript"
        chains = (name.split(".") for name in facts.dotted)
        of_libraries = {*library_names, *(steps[-1] for steps in chains if steps[0] in library_names)}
        calls = facts.calls.union(library_names)
        used = calls.union(of_libraries, facts.attributes)
        destroys = not used.isdisjoint(_ADMINISTER | _RESET)
        by_find = definition.mentions >= {"find", "delete"} and calls & _RUN_COMMANDS
        is_spelt = definition.mentions & _COMMANDS and spells_a_command(path)
        by_command = facts.calls and (by_find or is_spelt or definition.mentions & commands_that_delete(language))
        # Lists and strings have methods of these names too.
        by_namesake = calls & _FILE_MODULES and (used & {"remove", "move"} or "replace" in of_libraries)
        removes = used & _TAKE_FROM_DISK or by_command or by_namesake
        targets = (DESTRUCTION | DESTRUCTION_BY_A_TEST if destroys else 0) | (
            REMOVAL | REMOVAL_BY_A_TEST if removes else 0
        )
        targets &= -1 if is_test_code(path) else DESTRUCTION | REMOVAL
        return targets | (NEEDS_NO_SITE if calls & _ADMINISTER and names_an_admin_client(language) else 0)

    return Interests(other_targets, partial(_doubts_in, codebase.settings))


def concerns_in(events: Iterable[object], settings: Settings, production: Production) -> Iterator[Concern]:
    for event in events:
        if isinstance(event, Connection):
            way = judge_way(event, settings, production)
            if way.verdict != "proven":
                yield Concern(event.site, way.verdict == "violation", way.rank, event.is_exact)
        elif isinstance(event, RejectedName):
            yield Concern(event.place._replace(column=-1), True, ())
        elif isinstance(event, (Destruction, Removal)) and damage_of(event, settings, production) is not None:
            yield Concern(event.place._replace(column=-1), event.doubt is None, ())


def _doubts_in(settings: Settings, event: object) -> Iterator[tuple[Place, Cause]]:
    if isinstance(event, (Connection, Destruction)):
        unsafe = [target for target in event.targets if safety_of(target, settings, NOTHING) != "isolated"]
        place, choice = (event.site, event.choice) if isinstance(event, Connection) else (event.place, None)
        causes = (*(found[1] for found in map(cause_in, unsafe) if found is not None), event.doubt, choice)
        yield from ((place, cause) for cause in causes if cause is not None and unsafe)
