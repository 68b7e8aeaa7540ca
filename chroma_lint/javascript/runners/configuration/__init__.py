"""What a runner's configuration and command line say."""

from __future__ import annotations

from dataclasses import replace

from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import files, jest, others, vitest
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.launches import SCRIPT, Launch
from chroma_lint.javascript.semantics.resolution import Resolver

_READERS = {
    "vitest": vitest.lanes,
    "jest": jest.lanes,
    "playwright": others.playwright,
    "mocha": others.mocha,
    "node": others.node,
    "bun": others.bun,
    SCRIPT: others.script,
}


def lanes_of(config: Setting, launch: Launch) -> list[Lane]:
    lanes = _READERS[launch.runner](config, launch)
    given = filter(None, launch.command.variables.get("NODE_PATH", "").split(":"))
    directories = (files.directory_in(launch.directory, each) for each in given)
    searched = tuple(config.js.process.codebase.shared(Resolver).search_paths(directories, launch.directory))
    return [
        replace(lane, named=list(files.texts_in(Setting(config.js, lane.options))), aliases=(*lane.aliases, *searched))
        for lane in lanes
    ]
