"""What a runner's configuration and command line say."""

from __future__ import annotations

from dataclasses import replace

from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import files, jest, others, vitest
from chroma_lint.javascript.runners.configuration.lanes import Lane
from chroma_lint.javascript.runners.launches import SCRIPT, Launch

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
    return [replace(lane, named=list(files.texts_in(Setting(config.js, lane.options)))) for lane in lanes]
