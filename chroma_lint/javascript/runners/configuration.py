"""What a runner's configuration and command line say, in terms that all the runners share."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from wcmatch import glob

from chroma_lint.engine.values import Const, Origin, Unknown, Value, string
from chroma_lint.javascript.libraries.commands import PRELOADS
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.semantics.builtins.patterns import translate
from chroma_lint.javascript.semantics.builtins.regexps import RegExp
from chroma_lint.javascript.semantics.host import from_host
from chroma_lint.javascript.semantics.objects import UNDEFINED, is_function
from chroma_lint.javascript.semantics.resolution import Alias
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.project.data_files import read_jsonc, read_yaml
from chroma_lint.system import machine

Matcher = Callable[[str], object]
"""Takes a path on the imagined machine."""
_SCRIPT = "?(c|m)[jt]s?(x)"
_BY_SUFFIX = f"**/*.{{test,spec}}.{_SCRIPT}"
_JEST_FILES = (f"**/__tests__/**/*.{_SCRIPT}", f"**/?(*.)+(spec|test).{_SCRIPT}")
_NODE_FILES = (f"**/{{*[._-]test,test-*,test}}.{_SCRIPT}", f"**/test/**/*.{_SCRIPT}")
_GLOB_FLAGS = glob.GLOBSTAR | glob.EXTGLOB | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


@dataclass
class Lane:
    """The tests that share one set of options: a whole configuration, or one of its projects."""

    root: str
    include: Sequence[Matcher] = ()
    exclude: Sequence[Matcher] = ()
    variables: dict[str, Value] = field(default_factory=dict)
    global_setup: Sequence[str] = ()
    """Modules that run once, in the process that starts the workers."""
    global_teardown: Sequence[str] = ()
    setup_files: Sequence[str] = ()
    aliases: tuple[Alias, ...] = ()
    mock_roots: Sequence[str] = ()
    switches: frozenset[str] = frozenset()
    """The options that are on, such as `restoreMocks`."""
    servers: Sequence[Setting] = ()
    """Playwright's `webServer`."""

    def takes(self, path: str) -> bool:
        return self.matches(machine.absolute(path))

    def matches(self, location: str) -> bool:
        return any(each(location) for each in self.include) and not any(each(location) for each in self.exclude)


def load_configuration(node: Node, launch: Launch) -> Setting:
    """Runs the configuration file, if it is a script."""
    js, path = node.js, launch.config
    if path is None:
        return Setting(js, UNDEFINED)
    if path.endswith(("json", "jsonc", "yaml", "yml")):
        content = node.codebase.project.read(path)
        data = Setting(js, from_host(js, (read_yaml if path.endswith("ml") else read_jsonc)(content), Origin(path, 1)))
        return data[launch.runner] if posixpath.basename(path) == "package.json" else data
    exports = Setting(js, js.modules.load_file(path))
    return _evaluated(exports["default"] | exports, launch)


def _evaluated(config: Setting, launch: Launch) -> Setting:
    js = config.js
    context = js.object({"mode": Const(mode_of(launch)), "command": Const("serve")})
    return Setting(
        js, js.wait(js.it.each(config.value, lambda each: js.apply(each, context) if is_function(each) else each))
    )


def mode_of(launch: Launch) -> str:
    return next(iter(launch.command.values("--mode")), "test")


def lanes_of(config: Setting, launch: Launch) -> list[Lane]:
    readers = {"vitest": _vitest, "jest": _jest, "playwright": _playwright, "mocha": _mocha, "node": _node}
    return list(readers[launch.runner](config, launch))


def _home(launch: Launch) -> str:
    return launch.directory if launch.config is None else posixpath.dirname(launch.config)


def _directory(base: str, given: Setting | str | None) -> str:
    text = given.text if isinstance(given, Setting) else given
    found = machine.in_project(posixpath.join(machine.absolute(base), text or "."))
    return base if found is None else found


@cache
def _glob(root: str, pattern: str) -> Matcher:
    whole = pattern if pattern.startswith("/") else f"{glob.escape(machine.absolute(root))}/{pattern}"
    while (shorter := re.sub(r"/\./|/[^/*]+/\.\./", "/", whole, count=1)) != whole:
        whole = shorter
    # A bare group is an alternation to these runners' matcher.
    return glob.compile(re.sub(r"(?<![?*+@!\\])\(", "@(", whole), flags=_GLOB_FLAGS, limit=0).match


def _globs(root: str, patterns: Sequence[str]) -> list[Matcher]:
    return [_glob(root, pattern) for pattern in patterns if not pattern.startswith("!")]


def _trees(root: str, patterns: Sequence[str]) -> list[Matcher]:
    """Patterns that also cover whatever lies under a directory that they match."""
    return _globs(root, [pattern.rstrip("/") + end for pattern in patterns for end in ("", "/**")])


def _outside(directories: Sequence[str]) -> Matcher:
    starts = tuple(f"{machine.absolute(directory)}/" for directory in directories)
    return lambda location: not location.startswith(starts)


def _negated(root: str, patterns: Sequence[str]) -> list[Matcher]:
    return _globs(root, [pattern[1:] for pattern in patterns if pattern.startswith("!")])


def _expression(given: Setting | str) -> re.Pattern[str] | None:
    flags = ""
    if isinstance(given, Setting):
        is_literal = isinstance(given.value, RegExp)
        given, flags = (given["source"].text or "", given["flags"].text or "") if is_literal else (given.text or "", "")
    if pattern := given and translate(given, flags):
        return pattern.compiled
    return None


def _expressions(sources: Sequence[Setting | str]) -> list[Matcher]:
    return [pattern.search for pattern in map(_expression, sources) if pattern is not None]


def _template(target: str) -> str:
    return re.sub(r"\$(\d)", r"\\g<\1>", target.replace("\\", "\\\\"))


def _switches(config: Setting, *names: str) -> frozenset[str]:
    return frozenset(name for name in names if config[name].is_on)


def _vite_aliases(*tables: Setting) -> Iterator[Alias]:
    for table in tables:
        listed = [(each["find"], each["replacement"]) for each in table.elements if not each["replacement"].is_absent]
        for find, target in listed or [(Setting(table.js, Const(name)), each) for name, each in table.entries]:
            name = string(find.value)
            pattern = (
                _expression(find)
                if name is None
                else re.compile(f"^{re.escape(name)}{'' if name.endswith('/') else '(?=/|$)'}")
            )
            if pattern is not None and target.text is not None:
                yield Alias(pattern, (_template(target.text),))


def _vitest(config: Setting, launch: Launch) -> Iterator[Lane]:
    is_workspace = "workspace" in posixpath.basename(launch.config or "")
    projects = config if is_workspace else config["test"]["projects"] | config["test"]["workspace"]
    whole = _vitest_lane(Setting(config.js, UNDEFINED) if is_workspace else config, launch.directory)
    if projects.is_absent:
        yield whole
        return
    # A project that is named by its directory has a configuration file, which makes a launch of its own.
    yield replace(whole, include=())
    for project in projects.elements:
        if project.text is None and not isinstance(project.value, Unknown):
            merge = config.js.library.value("runner-configuration.mergeConfig")
            own = _evaluated(project, launch)
            extends = own["extends"].is_on and not is_workspace
            lane = _vitest_lane(
                Setting(own.js, own.js.apply(merge, config.value, own.value)) if extends else own, whole.root
            )
            yield replace(lane, global_setup=[each for each in lane.global_setup if each not in whole.global_setup])


def _vitest_lane(config: Setting, directory: str) -> Lane:
    test = config["test"]
    root = _directory(directory, test["root"] | config["root"])
    base, include = _directory(root, test["dir"]), test["include"].texts or [_BY_SUFFIX]
    return Lane(
        root,
        _globs(base, include),
        [*_trees(base, test["exclude"].texts), *_negated(base, include)],
        variables={name: each.value for name, each in test["env"].entries if not each.is_absent},
        global_setup=test["globalSetup"].texts,
        setup_files=test["setupFiles"].texts,
        aliases=tuple(_vite_aliases(test["alias"], config["resolve"]["alias"])),
        mock_roots=[root],
        switches=_switches(test, "mockReset", "restoreMocks", "unstubEnvs")
        | ({"shared"} if test["isolate"].is_off else set()),
    )


def _jest(config: Setting, launch: Launch) -> Iterator[Lane]:
    whole = _jest_lane(config, launch, _home(launch))
    if config["projects"].is_absent:
        yield whole
        return
    yield replace(whole, include=())
    yield from (_jest_lane(each, launch, whole.root) for each in config["projects"].elements if each.text is None)


def _jest_lane(config: Setting, launch: Launch, directory: str) -> Lane:
    root = _directory(directory, config["rootDir"])

    def texts(name: str) -> list[str]:
        given = [*config[name].texts, *launch.command.values(f"--{name}")]
        return [text.replace("<rootDir>", machine.absolute(root)) for text in given]

    def aliases() -> Iterator[Alias]:
        for source, targets in config["moduleNameMapper"].entries:
            if (pattern := _expression(source)) is not None:
                paths = (target.replace("<rootDir>", machine.absolute(root)) for target in targets.texts)
                yield Alias(pattern, tuple(map(_template, paths)), replaces_whole=True)

    roots = [_directory(root, each) for each in texts("roots")] or [root]
    matches = texts("testMatch") or list(_JEST_FILES)
    patterns = _expressions(config["testRegex"].elements) or _globs("", matches)
    return Lane(
        root,
        patterns,
        [*_expressions(texts("testPathIgnorePatterns")), *_negated(root, matches), _outside(roots)],
        global_setup=texts("globalSetup"),
        global_teardown=texts("globalTeardown"),
        setup_files=[*texts("setupFiles"), *texts("setupFilesAfterEnv")],
        aliases=tuple(aliases()),
        mock_roots=roots,
        switches=_switches(config, "resetMocks", "restoreMocks", "resetModules", "automock"),
    )


def _playwright(config: Setting, launch: Launch) -> Iterator[Lane]:
    home = _home(launch)

    def matchers(given: Setting) -> list[Matcher]:
        anywhere = [text if text.startswith("/") else f"**/{text}" for text in given.texts]
        return [*_globs("", anywhere), *_expressions([each for each in given.elements if each.text is None])]

    include: list[Matcher] = []
    for project in config["projects"].elements or [config]:
        own = {name: project[name] | config[name] for name in ("testDir", "testMatch", "testIgnore")}
        files = matchers(own["testMatch"]) or _globs("", [_BY_SUFFIX])
        left_out = [*matchers(own["testIgnore"]), _outside([_directory(home, own["testDir"])])]
        include.append(Lane(home, files, left_out).matches)
    yield Lane(
        home,
        include,
        global_setup=config["globalSetup"].texts,
        global_teardown=config["globalTeardown"].texts,
        servers=config["webServer"].elements,
    )


def _files_or_trees(launch: Launch, operands: Sequence[str], patterns: Sequence[str]) -> list[Matcher]:
    """Each operand is a file, a glob, or a directory in which the patterns apply."""
    inner = [inside(operand, pattern) for operand in operands if "*" not in operand for pattern in patterns]
    return _globs(launch.directory, [*operands, *inner])


def _mocha(config: Setting, launch: Launch) -> Iterator[Lane]:
    command = launch.command

    def texts(name: str, *others: str) -> list[str]:
        return [*command.values(f"--{name}", *others), *config[name].texts]

    suffixes = [each.strip(".") for text in texts("extension") for each in text.split(",")] or ["js", "cjs", "mjs"]
    depth = "**/" if command.values("--recursive") or config["recursive"].is_on else ""
    operands = [*command.operands, *texts("spec")] or ["test"]
    yield Lane(
        launch.directory,
        _files_or_trees(launch, operands, [f"{depth}*.{suffix}" for suffix in suffixes]),
        _trees(launch.directory, texts("ignore", "--exclude")),
        setup_files=[*texts("require", *PRELOADS), *config["import"].texts, *texts("file")],
        switches=frozenset({"shared"}),
    )


def _node(config: Setting, launch: Launch) -> Iterator[Lane]:
    command = launch.command
    yield Lane(
        launch.directory,
        _files_or_trees(launch, command.operands, [f"**/*.{_SCRIPT}"]) or _globs(launch.directory, _NODE_FILES),
        global_setup=command.values("--test-global-setup"),
        setup_files=command.values(*PRELOADS),
    )
