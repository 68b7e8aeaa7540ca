"""Vitest's configuration."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from chroma_lint.engine import strings
from chroma_lint.engine.values import Const, Unknown, Value, string
from chroma_lint.javascript.libraries.commands import Command
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import patterns
from chroma_lint.javascript.runners.configuration.files import (
    are_known,
    directory_in,
    evaluated,
    home_of,
    load,
    projects_named,
    switches_in,
)
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.launches import DEFAULT_CONFIGS, Launch
from chroma_lint.javascript.runners.retries import Reruns, count_in
from chroma_lint.javascript.semantics.host import from_host
from chroma_lint.javascript.semantics.objects import UNDEFINED
from chroma_lint.javascript.semantics.resolution import Alias, Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside

_VARIABLES = ("process.env.", "import.meta.env.")
_BENCHMARKS = f"**/*.{{bench,benchmark}}.{patterns.SCRIPT_ENDING}"


def lanes(config: Setting, launch: Launch) -> Iterator[Lane]:
    js, is_workspace = config.js, "workspace" in posixpath.basename(launch.config or "")
    projects = config if is_workspace else config["test"]["projects"] | config["test"]["workspace"]
    if is_workspace:
        usual = (inside(home_of(launch), name) for name in DEFAULT_CONFIGS["vitest"] if "workspace" not in name)
        config = load(js, next(filter(js.process.codebase.is_file, usual), None), launch)
    whole = _lane(config, launch, launch.directory)
    if projects.is_absent:
        yield whole
        return
    yield replace(whole, include=(), in_source=(), lists_every_test=True, is_known=are_known(projects))
    for directory, path in projects_named(js, whole.root, projects.texts, "vitest"):
        own = load(js, path, launch)
        for inner in _inline_projects(own, own["test"]["projects"], launch) or [own]:
            yield replace(_lane(inner, launch, directory), is_named_project=True)
    for own in _inline_projects(config, projects, launch):
        lane = _lane(own, launch, whole.root)
        yield replace(lane, global_setup=[each for each in lane.global_setup if each not in whole.global_setup])


def _inline_projects(config: Setting, projects: Setting, launch: Launch) -> list[Setting]:
    js, found = config.js, []
    for project in projects.elements:
        if project.text is None and are_known(project):
            own = evaluated(project, launch)
            base = config if own["extends"].is_on else None
            if (name := own["extends"].text) is not None:
                file = js.process.codebase.shared(Resolver).named(name, home_of(launch))
                base = load(js, file.name, launch) if file.kind == "source" else None
            merge = js.library.value("runner-configuration.mergeConfig")
            found.append(own if base is None else Setting(js, js.apply(merge, base.value, own.value)))
    return found


def _lane(config: Setting, launch: Launch, directory: str) -> Lane:
    test, command, codebase = config["test"], launch.command, config.js.process.codebase
    root = directory_in(directory, test["root"] | config["root"])
    base = directory_in(root, next(iter(command.values("--dir")), test["dir"]))
    is_benchmark = "bench" in command.operands
    files = test["benchmark"] if is_benchmark else test
    include = files["include"].texts or [_BENCHMARKS if is_benchmark else patterns.BY_SUFFIX]
    exclude = [*patterns.trees(base, files["exclude"].texts), *patterns.negated(base, include)]
    sources = Lane(root, patterns.globs(base, files["includeSource"].texts), exclude)
    in_source = [path for path in codebase.sources("javascript") if sources.include and sources.takes(path)]
    defined = {name: _meaning_of(code) for name, code in config["define"].entries}
    return Lane(
        root,
        patterns.globs(base, include),
        exclude,
        lists_every_test=not files["include"].is_absent,
        is_known=are_known(
            config, test, files["include"], test["setupFiles"], test["globalSetup"], test["environment"]
        ),
        in_source=[path for path in in_source if b"import.meta.vitest" in codebase.content(path)],  # as Vitest does
        variables={name: each.value for name, each in test["env"].entries if not each.is_absent}
        | {name.rpartition(".")[2]: value for name, value in defined.items() if name.startswith(_VARIABLES)},
        globals={name: value for name, value in defined.items() if "." not in name},
        provided={name: each.value for name, each in test["provide"].entries},
        global_setup=test["globalSetup"].texts,
        setup_files=test["setupFiles"].texts,
        environment=next(iter(command.values("--environment")), test["environment"].text),
        aliases=tuple(_aliases(test["alias"], config["resolve"]["alias"])),
        mock_roots=[root],
        switches=switches_in(test, "mockReset", "restoreMocks", "unstubEnvs", "unstubGlobals")
        | switches_in(test["sequence"], "concurrent")
        | ({"concurrent"} if command.values("--sequence.concurrent") else set())
        | ({"hooks in order"} if test["sequence"]["hooks"].text in ("list", "parallel") else set())
        | _sharing(test, command),
        reruns=Reruns(count_in(test["retry"], words=command.values("--retry", "--retry.count"))),
        options=config.value,
    )


def _sharing(test: Setting, command: Command) -> set[str]:
    pools = [test, *(each for _, each in test["poolOptions"].entries)]
    is_told = command.values("--no-isolate") or "false" in command.values("--isolate")
    if is_told or any(each["isolate"].is_off for each in pools):
        return {"shared"}
    is_single = any(each[word].is_on for each in pools for word in ("singleFork", "singleThread"))
    return {"one process"} if is_single or any(".single" in name for name, _ in command.options) else set()


def _meaning_of(code: Setting) -> Value:
    """In `define`, a string is source code."""
    js, text = code.js, string(code.value)
    if not strings.is_text(code.value) and not isinstance(code.value, Unknown):
        return code.value
    if text is None:
        return js.apply(js.get(js.realm.find("JSON"), "parse"), code.value)
    with suppress(ValueError):
        return from_host(js, json.loads(text.replace("'", '"')))
    return UNDEFINED if text == "undefined" else js.it.unknown("it is code in Vite's `define`", doubtful=True)


def _aliases(*tables: Setting) -> Iterator[Alias]:
    for table in tables:
        listed = [(each["find"], each["replacement"]) for each in table.elements if not each["replacement"].is_absent]
        for find, target in listed or [(Setting(table.js, Const(name)), each) for name, each in table.entries]:
            name = string(find.value)
            pattern = (
                patterns.expression(find)
                if name is None
                else re.compile(f"^{re.escape(name)}{'' if name.endswith('/') else '(?=/|$)'}")
            )
            if pattern is not None and target.text is not None:
                yield Alias(pattern, (patterns.template(target.text),))
