"""The configurations of Playwright, Mocha, Node and Bun."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from chroma_lint.engine.values import Const
from chroma_lint.javascript.libraries.commands import PRELOADS, preloads_in
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import patterns
from chroma_lint.javascript.runners.configuration.files import (
    are_known,
    directory_in,
    home_of,
)
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.configuration.patterns import Matcher
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.retries import Reruns, count_in
from chroma_lint.javascript.semantics.resolution.manifests import inside

_NODE_FILES = (f"**/{{*[._-]test,test-*,test}}.{patterns.SCRIPT_ENDING}", f"**/test/**/*.{patterns.SCRIPT_ENDING}")
_BUN_FILES = (f"**/*[._]{{test,spec}}.{patterns.SCRIPT_ENDING}",)


def playwright(config: Setting, launch: Launch) -> Iterator[Lane]:
    home = home_of(launch)

    def matchers(given: Setting) -> list[Matcher]:
        anywhere = [text if text.startswith("/") else f"**/{text}" for text in given.texts]
        return [
            *patterns.globs("", anywhere),
            *patterns.expressions([each for each in given.elements if each.text is None]),
        ]

    def count(name: str, option: str) -> float:
        return count_in(
            *(each[name] for each in (config, *config["projects"].elements)), words=launch.command.values(option)
        )

    include: list[Matcher] = []
    for project in config["projects"].elements or [config]:
        own = {name: project[name] | config[name] for name in ("testDir", "testMatch", "testIgnore")}
        files = matchers(own["testMatch"]) or patterns.globs("", [patterns.BY_SUFFIX])
        left_out = [*matchers(own["testIgnore"]), patterns.outside([directory_in(home, own["testDir"])])]
        include.append(Lane(home, files, left_out).matches)
    yield Lane(
        home,
        include,
        global_setup=config["globalSetup"].texts,
        global_teardown=config["globalTeardown"].texts,
        reruns=Reruns(count("retries", "--retries"), max(count("repeatEach", "--repeat-each") - 1, 0)),
        servers=config["webServer"].elements,
        lists_every_test=not (config["testDir"] | config["testMatch"]).is_absent,
        is_known=are_known(
            config, *(config[name] for name in ("projects", "testDir", "globalSetup", "globalTeardown"))
        ),
        options=config.value,
    )


def _files_or_trees(launch: Launch, operands: Sequence[str], inner_patterns: Sequence[str]) -> list[Matcher]:
    """Each operand is a file, a glob, or a directory in which the patterns apply."""
    inner = [inside(operand, pattern) for operand in operands if "*" not in operand for pattern in inner_patterns]
    return patterns.globs(launch.directory, [*operands, *inner])


def mocha(config: Setting, launch: Launch) -> Iterator[Lane]:
    command = launch.command

    def texts(name: str, *others: str) -> list[str]:
        return [*command.values(f"--{name}", *others), *config[name].texts]

    node_options = " ".join(f"--{each}" for each in texts("node-option", "-n"))
    suffixes = [each.strip(".") for text in texts("extension") for each in text.split(",")] or ["js", "cjs", "mjs"]
    depth = "**/" if command.values("--recursive") or config["recursive"].is_on else ""
    operands = [*command.operands, *texts("spec")] or ["test"]
    yield Lane(
        launch.directory,
        _files_or_trees(launch, operands, [f"{depth}*.{suffix}" for suffix in suffixes]),
        patterns.trees(launch.directory, texts("ignore", "--exclude")),
        setup_files=[*preloads_in(node_options), *texts("require", *PRELOADS), *config["import"].texts, *texts("file")],
        switches=frozenset({"shared", *({"exports"} & set(texts("ui", "-u")))}),
        reruns=Reruns(count_in(config["retries"], words=command.values("--retries"))),
        options=config.js.array(config.value, *map(Const, command.values("--reporter", "--ui"))),
    )


def node(config: Setting, launch: Launch) -> Iterator[Lane]:
    command = launch.command
    yield Lane(
        launch.directory,
        _files_or_trees(launch, command.operands, [f"**/*.{patterns.SCRIPT_ENDING}"])
        or patterns.globs(launch.directory, _NODE_FILES),
        global_setup=command.values("--test-global-setup"),
        switches=frozenset(
            {"shared"} if "none" in command.values("--test-isolation", "--experimental-test-isolation") else ()
        ),
        setup_files=command.values(*PRELOADS),
    )


def bun(config: Setting, launch: Launch) -> Iterator[Lane]:
    test, command = config["test"], launch.command
    runs = count_in(test["rerunEach"], words=command.values("--rerun-each"))
    yield Lane(
        launch.directory,
        patterns.globs(directory_in(launch.directory, test["root"]), _BUN_FILES),
        setup_files=[*test["preload"].texts, *command.values(*PRELOADS)],
        reruns=Reruns(count_in(test["retry"], words=command.values("--retry")), max(runs - 1, 0)),
    )


def script(config: Setting, launch: Launch) -> Iterator[Lane]:
    """Its files are given to it."""
    yield Lane(launch.directory, setup_files=launch.command.values(*PRELOADS))
