"""The remedy that suits a leak. What stands between backticks can be pasted as it is."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from chroma_lint.chroma import recipes
from chroma_lint.chroma.construction import constructors_for
from chroma_lint.chroma.recipes import TEST_DATABASE, TEST_DIRECTORY_VARIABLE, quoted
from chroma_lint.chroma.verdicts import Judgement
from chroma_lint.engine.spelling import listed
from chroma_lint.project.constructors import Constructor
from chroma_lint.results import Destination, Leak, Place, SuiteStart
from chroma_lint.rules.evidence import Evidence

_FIX = " Or run `--fix`."
_TAKES_NO_DATABASE = "This wrapper takes no database. Build a client in a test database yourself, and hand it over."
_NAMED_PLACES = 4
_COMMANDS = {
    "pytest": "pytest",
    "unittest": "python -m unittest",
    "playwright": "npx playwright test",
    "node": "node --test",
    "bun": "bun test",
}
_NEW_CONFIGS = {
    "vitest": "vitest.config.mjs",
    "playwright": "playwright.config.mjs",
    "jest": "jest.config.cjs",
    "mocha": ".mocharc.cjs",
}
SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


def for_leak(
    evidence: Evidence, name: str, leak: Leak, starts: Sequence[SuiteStart], *, can_be_fixed: bool = False
) -> str:
    """`name` is the constructor's."""
    language = evidence.survey.ecosystem.language
    constructor = constructors_for(evidence.settings.constructors, language).get(name)
    fix = _FIX if can_be_fixed else ""
    has_database = _has_database(constructor, name)
    if leak.destination.kind == "directory" and leak.test and not evidence.settings.require_namespace:
        if remedy := _temp_directory(evidence, constructor, leak, starts):
            return remedy + fix
        if not has_database:
            return "Give it a directory from `tempfile.mkdtemp()` in the tests, or mock it."
    if not has_database and constructor:
        return _TAKES_NO_DATABASE
    if not has_database:
        creation = for_missing_database(evidence, leak.destination, TEST_DATABASE)
        return f"Mock the call, or have it name the database {TEST_DATABASE} in the tests. {creation}"
    if inside := _holder_of_database(constructor):
        return _test_database(evidence, leak, starts, inside)
    is_fixable = language == "python" or name == "chromadb.ChromaClient"
    return _test_database(evidence, leak, starts) + (fix if is_fixable else "")


def _has_database(constructor: Constructor | None, name: str) -> bool:
    return recipes.takes_database(constructor) if constructor else name.endswith("ChromaClient")


def _holder_of_database(constructor: Constructor | None) -> str:
    """The argument that the database goes in, such as `clientParams`. Empty if it is an argument itself."""
    argument = constructor.database if constructor and constructor.database else "database"
    return argument.split(".")[-2] if "." in argument.removeprefix("options.") else ""


def _temp_directory(
    evidence: Evidence, constructor: Constructor | None, leak: Leak, starts: Sequence[SuiteStart]
) -> str | None:
    source = leak.store_source
    if source and source.variable:
        return f"Put {_temp_variable(source.variable)} {_early(evidence, starts)}."
    if leak.site.is_tests or (source and source.is_tests):
        where = f"at {source.place}" if source and source.is_tests else "here"
        has_fixtures = "::" in leak.entry and all(start.runner == "pytest" for start in starts)
        how = "`str(tmp_path)`, from pytest's fixture" if has_fixtures else "`tempfile.mkdtemp()`"
        return f"Give it a temp directory {where}: {how}."
    setting = f"put {_temp_variable(TEST_DIRECTORY_VARIABLE)} {_early(evidence, starts)}"
    if (
        source
        and source.place.path.endswith(".py")
        and (literal := _as_written(evidence, source.place, leak.destination.store))
    ):
        override = f'os.getenv("{TEST_DIRECTORY_VARIABLE}", {literal})'
        return f"Replace `{literal}` at {source.place} with `{override}`, and {setting}."
    if constructor is None or (parameter := recipes.directory_parameter(constructor)) is None:
        return None
    start = f'{parameter}=os.getenv("{TEST_DIRECTORY_VARIABLE}") or'
    return f"Pass `{start}` followed by the directory that it has now, and {setting}."


def _as_written(evidence: Evidence, place: Place, directory: str) -> str | None:
    """The literal that names the directory, if that line has one."""
    line = b"".join(evidence.survey.codebase.content(place.path).splitlines()[place.line - 1 : place.line])
    spellings = (f"{quote}{name}{quote}" for name in (directory, directory.removeprefix("./")) for quote in "\"'")
    return next((spelling for spelling in spellings if spelling.encode(errors="replace") in line), None)


def _temp_variable(name: str) -> str:
    return f"`{recipes.set_variable('python', name, 'tempfile.mkdtemp()')}`"


def _test_database(evidence: Evidence, leak: Leak, starts: Sequence[SuiteStart], inside: str = "") -> str:
    language, source = evidence.survey.ecosystem.language, leak.database_source
    within = f" in `{inside}`" if inside else ""
    if source and source.variable and leak.test:
        setting = recipes.set_variable(language, source.variable, quoted(TEST_DATABASE))
        first = f"Put `{setting}` {_early(evidence, starts)}."
    elif leak.site.is_tests:
        first = f"Pass `{_test_argument(language)}`{within}."
    else:
        argument = recipes.database_by_flag(
            language, evidence.flag, evidence.survey.flag_word, leak.destination.database
        )
        first = f"Pass `{argument}`{within}, and put {_set_flag(evidence)} {_early(evidence, starts)}."
    return f"{first} {for_missing_database(evidence, leak.destination, TEST_DATABASE)}"


def for_missing_database(evidence: Evidence, destination: Destination, name: str) -> str:
    language = evidence.survey.ecosystem.language
    when = "from the suite's set-up" if language == "python" else "before its first use"
    if code := recipes.create_database(language, destination, name):
        return f"Create the database {when}: `{code}`."
    other = ", or run `pytest --chroma-isolate`" if language == "python" else ""
    return f"Create the database {when}, with an AdminClient on the same store{other}."


def for_bypass(evidence: Evidence, leaks: Sequence[Leak], starts: Sequence[SuiteStart]) -> str:
    test = next((leak.test.place.path for leak in leaks if leak.test), "")
    plain = [start for start in starts if start.is_plain and test in start.tests][:1]
    commands = [
        f"`{_COMMANDS.get(start.runner, f'npx {start.runner}')}`{f' in {start.directory}' if start.directory else ''}"
        for start in plain
    ]
    who = f"{commands[0]} runs without {evidence.flag}. " if commands else ""
    return f"{who}Put {_set_flag(evidence)} {_early(evidence, plain)}.{_FIX}"


def for_unset_flag(evidence: Evidence) -> str:
    return f"Put {_set_flag(evidence)} in the tests' set-up, before anything reads the flag."


def for_any_caller(evidence: Evidence, judged: Judgement, first_try: str = "") -> str:
    """What to do at a site when the way there can't be followed. `first_try` may let it be followed after all."""
    remedy = _whoever_calls(evidence, judged)
    return f"{first_try} Or {remedy}" if first_try else remedy[0].upper() + remedy[1:]


def _whoever_calls(evidence: Evidence, judged: Judgement) -> str:
    survey, language = evidence.survey, evidence.survey.ecosystem.language
    constructor = constructors_for(evidence.settings.constructors, language).get(judged.site.constructor)
    if (loss := survey.where_it_may_lose_flag(judged.site.place)) is not None:
        return (
            f"keep {evidence.flag} on at {loss}, which may unset it or pass on an environment without it. "
            "With the flag on, this client is safe for every caller."
        )
    has_database = _has_database(constructor, judged.site.constructor)
    may_be_remote = constructor is None or any(rule.kind in ("server", "cloud") for rule in constructor.stores)
    is_local = not may_be_remote or any(way.target.store.kind == "temp" for way in judged.ways)
    # Each temp directory would lack a test database.
    if language == "python" and (not has_database or (is_local and not evidence.settings.require_namespace)):
        return (
            "add `# noqa: CHR002` here, and set `chroma_isolate = true` in pytest's options: "
            "chroma-lint's plugin then fails any test that is about to open a real store."
        )
    if not has_database:
        return "mock it in the tests' set-up, since it takes no database."
    within = f" in `{inside}`" if (inside := _holder_of_database(constructor)) else ""
    if survey.production_files.belongs_to_tests(judged.site.place.path):
        edit = f"pass `{_test_argument(language)}`{within}"
    else:
        argument = recipes.database_by_flag(language, evidence.flag, survey.flag_word)
        set_up = f"have the suite run {_set_flag(evidence)}"
        edit = f"pass `{argument}`{within}, with production's own database last, and {set_up}"
    return f"make it safe for every caller: {edit}. Create the database as `chroma-lint explain CHR001` shows."


def _test_argument(language: str) -> str:
    return f"database{'=' if language == 'python' else ': '}{quoted(TEST_DATABASE)}"


def new_config(start: SuiteStart) -> str | None:
    """The file that a runner which has no configuration would load by itself."""
    name = _NEW_CONFIGS.get(start.runner) if start.set_up is None else None
    return name and posixpath.join(start.directory, name)


def _set_flag(evidence: Evidence) -> str:
    setting = recipes.set_variable(evidence.survey.ecosystem.language, evidence.flag, quoted(evidence.survey.flag_word))
    return f"`{setting}`"


def _early(evidence: Evidence, starts: Sequence[SuiteStart]) -> str:
    """Where a statement runs before the project's code is imported."""
    files = evidence.survey.codebase.files
    places = list(dict.fromkeys(_early_in(start, start.set_up in files) for start in starts))
    if places[_NAMED_PLACES + 1 :]:
        places[_NAMED_PLACES:] = [f"in the set-up of {len(places) - _NAMED_PLACES} more suites"]
    return listed(places) or "in the tests' set-up"


def _early_in(start: SuiteStart, exists: bool) -> str:
    path = start.set_up or ""
    if path.endswith(".py"):
        return f"in {path}, above the imports of your own code" if exists else f"in a new {path}"
    if path.endswith(SCRIPT_SUFFIXES) and not posixpath.basename(path).startswith("vite.config"):
        return f"in {path}"
    if new := new_config(start):
        return f"in a new {new} (with `{'module.exports = {};' if new.endswith('.cjs') else 'export default {};'}`)"
    if path and start.runner in ("vitest", "jest", "mocha"):
        return f"in a file that {path} lists under `{'require' if start.runner == 'mocha' else 'setupFiles'}`"
    return f"in a file that {start.tests[0]}{' and its like import' if start.tests[1:] else ' imports'} first"
