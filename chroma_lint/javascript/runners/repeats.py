"""Several launches may run a file in the same way, as a project's full suite and its unit suite do. One is enough."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import names
from chroma_lint.javascript.libraries.commands import ENV_FILES, PRELOADS
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.suites import Suite, Suites
from chroma_lint.javascript.semantics.resolution import SOURCE_SUFFIXES

_INERT_PACKAGES = names("path url os vite vitest/config @playwright/test jest")
_ONLY_PICK_OR_SHOW = names("--testPathIgnorePatterns --testMatch --testRegex --exclude --dir --ui")
_REACH_OUT = names("process global globalThis")


def without_repeats(codebase: Codebase, suites: Sequence[Suite]) -> Iterator[Suite]:
    """Each launch keeps a file, for the sake of its own configuration and servers."""
    seen: set[Hashable] = set()
    for suite in suites:
        keys = ways_to_run(codebase, suite)
        files = [path for path, key in keys.items() if key not in seen]
        seen.update(keys.values())
        yield Suite(suite.launch, files or sorted(keys, key=lambda path: len(codebase.content(path)))[:1])


def ways_to_run(codebase: Codebase, suite: Suite) -> dict[str, Hashable]:
    """For each file, a key that is equal where two launches run it alike."""
    shared = _conditions(codebase, suite.launch)
    return {path: (path, shared, _lanes_for(codebase, suite.launch, path)) for path in suite.files}


def _conditions(codebase: Codebase, launch: Launch) -> Hashable:
    """Equal for launches whose tests start from the same process."""
    lanes, command = codebase.shared(Suites).lanes(launch), launch.command
    script = launch.config if launch.config and launch.config.endswith(SOURCE_SUFFIXES) else None
    # Of Playwright's options only this one gets to the tests, whatever else hangs on the environment.
    is_known = launch.runner == "playwright" and not (script and codebase.spells(script, "globalSetup"))
    is_known = is_known or all(lane.is_known for lane in lanes)
    is_apart = any(lane.variables or lane.globals or lane.provided or lane.global_setup for lane in lanes)
    if launch.runner not in ("jest", "vitest", "playwright") or any("shared" in lane.switches for lane in lanes):
        return repr(launch)
    settings = _flag_settings(codebase, script) if script else {}
    if is_apart or not is_known or (script is not None and not _is_inert(codebase, script, settings)):
        options = tuple(each for each in command.options if each[0] not in _ONLY_PICK_OR_SHOW)
        return repr(replace(launch, command=replace(command, options=options)))
    given = tuple(command.values(*ENV_FILES, *PRELOADS, "--mode", "--preset"))
    # What NODE_OPTIONS loads is among the options.
    variables = frozenset(each for each in command.variables.items() if each[0] != "NODE_OPTIONS")
    return launch.runner, launch.directory, launch.doubt, launch.calls_exports, variables, given, *settings.values()


def _lanes_for(codebase: Codebase, launch: Launch, path: str) -> Hashable:
    lanes = codebase.shared(Suites).lanes(launch)
    taking = [lane for lane in lanes if lane.takes(path)] or lanes[:1]
    has_roots = launch.runner != "playwright"  # Its workers find nothing by the configuration's directory.
    return tuple(
        (
            each.root * has_roots,
            *map(tuple, (each.setup_files, each.mock_roots, each.hidden_mocks, each.never_mocked_unasked)),
            each.environment,
            each.aliases,
            each.switches,
            each.reruns,
        )
        for each in taking
    )


def _flag_settings(codebase: Codebase, config: str) -> dict[int, tuple[str, object]]:
    """The lines that hold nothing but `process.env.FLAG = "word"`, at the top level."""
    unit, found = codebase.unit(config), dict[int, tuple[str, object]]()
    statements = unit.body.statements() if unit else ()
    for statement in statements:
        match statement:
            case ir.Assign(
                target=ir.Attribute(target=ir.Attribute(target=ir.Name(name="process"), name="env"), name=name),
                value=ir.Constant(value=word),
            ) if name in codebase.settings.flags and sum(each.line == statement.line for each in statements) == 1:
                found[statement.line] = name, word
    return found


def _is_inert(codebase: Codebase, config: str, flag_lines: Collection[int]) -> bool:
    """Whether its other lines leave the process as it was, and give the same options in every world."""
    unit = codebase.unit(config)
    imports = (spelt.module for each in unit.outline for spelt in each.facts.imports) if unit else ()
    if unit is None or not _INERT_PACKAGES.issuperset(name.removeprefix("node:") for name in imports):
        return False
    flags = codebase.settings.flags
    return not any(
        each.facts.stores - {"exports"}
        or each.facts.computes_imports
        or not each.facts.exposes.isdisjoint({"env", *_REACH_OUT})
        or not each.facts.calls.isdisjoint(("chdir", "loadEnv", "loadEnvFile"))
        or not each.mentions.isdisjoint(flags)
        for each in unit.outline
        if each.first_line != each.last_line or each.first_line not in flag_lines
    )
