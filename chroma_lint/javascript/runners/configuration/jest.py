"""Jest's configuration, with its presets and projects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from chroma_lint.engine.values import TRUE, Const
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import patterns
from chroma_lint.javascript.runners.configuration.files import (
    are_known,
    directory_in,
    home_of,
    load,
    projects_named,
)
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Object
from chroma_lint.javascript.semantics.resolution import Alias, Resolver
from chroma_lint.system import machine

_FILES = (f"**/__tests__/**/*.{patterns.SCRIPT_ENDING}", f"**/?(*.)+(spec|test).{patterns.SCRIPT_ENDING}")
_ADDED_TO_PRESET = ("setupFiles", "setupFilesAfterEnv")
_LOAD_FILES = (*_ADDED_TO_PRESET, "testMatch", "testRegex", "roots", "globalSetup", "globalTeardown", "testEnvironment")


def lanes(config: Setting, launch: Launch) -> Iterator[Lane]:
    whole = _lane(config, launch, home_of(launch))
    names = [*launch.command.values("--projects"), *config["projects"].texts]
    if config["projects"].is_absent and not names:
        yield whole
        return
    yield replace(whole, include=(), lists_every_test=True, is_known=are_known(config["projects"]))
    names = [name.replace("<rootDir>", machine.absolute(whole.root)) for name in names]
    for directory, path in projects_named(config.js, whole.root, names, "jest"):
        yield replace(_lane(load(config.js, path, launch), launch, directory), is_named_project=True)
    yield from (_lane(each, launch, whole.root) for each in config["projects"].elements if each.text is None)


def _preset(js: JavaScript, name: str | None, launch: Launch, root: str) -> Setting:
    """One from a package can't name the project's files, except that of Create React App."""
    resolver = js.process.codebase.shared(Resolver)
    if name == "react-scripts":
        set_up = resolver.named("src/setupTests", root)
        files = [Const(machine.absolute(set_up.name))] if set_up.kind == "source" else []
        options = {"roots": Const("src"), "setupFilesAfterEnv": js.array(*files), "resetMocks": TRUE}
        return Setting(js, js.object(options))
    name = name and name.replace("<rootDir>", machine.absolute(root))
    found = [resolver.named(each, root) for each in (f"{name}/jest-preset", name)] if name else []
    return load(js, next((each.name for each in found if each.kind in ("source", "json")), None), launch)


def _lane(config: Setting, launch: Launch, directory: str) -> Lane:
    command = launch.command
    root = directory_in(directory, config["rootDir"])
    root = directory_in(launch.directory, command.values("--rootDir")[0]) if command.values("--rootDir") else root
    preset = _preset(config.js, next(iter(command.values("--preset")), config["preset"].text), launch, root)

    def setting(name: str) -> Setting:
        return config[name] | preset[name]

    def rooted(text: str) -> str:
        return text.replace("<rootDir>", machine.absolute(root))

    def texts(name: str) -> list[str]:
        given = [*preset[name].texts, *config[name].texts] if name in _ADDED_TO_PRESET else setting(name).texts
        return [*map(rooted, command.values(f"--{name}") or given)]

    def aliases() -> Iterator[Alias]:
        for source, targets in (*config["moduleNameMapper"].entries, *preset["moduleNameMapper"].entries):
            if (pattern := patterns.expression(source)) is not None:
                yield Alias(pattern, tuple(patterns.template(rooted(each)) for each in targets.texts), True)
        searched = [directory_in(root, each) for each in (*texts("modulePaths"), *texts("moduleDirectories"))]
        yield from config.js.process.codebase.shared(Resolver).search_paths(searched, root)

    roots = [directory_in(root, each) for each in texts("roots")] or [root]
    matches = texts("testMatch") or list(_FILES)
    expressions = patterns.expressions(command.values("--testRegex") or setting("testRegex").elements)
    ignored = patterns.expressions(texts("testPathIgnorePatterns"))
    hidden = patterns.expressions(texts("modulePathIgnorePatterns"))
    transform = setting("transform")
    switches = ("resetMocks", "restoreMocks", "resetModules", "automock")
    return Lane(
        root,
        patterns.globs("", matches) if command.values("--testMatch") or not expressions else expressions,
        [*ignored, *patterns.negated(root, matches), patterns.outside(roots)],
        lists_every_test=bool(expressions or texts("testMatch")),
        is_known=are_known(config, config["preset"], preset, *map(setting, _LOAD_FILES)),
        globals={name: each.value for name, each in setting("globals").entries},
        global_setup=texts("globalSetup"),
        global_teardown=texts("globalTeardown"),
        setup_files=[*texts("setupFiles"), *texts("setupFilesAfterEnv")],
        environment=next(iter([*command.values("--env"), *texts("testEnvironment")]), None),
        aliases=tuple(aliases()),
        mock_roots=roots,
        hidden_mocks=hidden,
        never_mocked_unasked=patterns.expressions(texts("unmockedModulePathPatterns")),
        switches=frozenset(name for name in switches if setting(name).is_on or command.values(f"--{name}"))
        | (
            {"untransformed"}
            if type(transform.value) is Object and not transform.entries and config["preset"].is_absent
            else set()
        ),
        options=config.js.array(config.value, preset.value),
    )
