"""The plain scripts and the unknown programs that a package's test scripts start."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.index.task_files import TaskFiles
from chroma_lint.javascript.libraries.commands import OTHER, PRELOADS
from chroma_lint.javascript.runners.configuration import patterns
from chroma_lint.javascript.runners.launches import SCRIPT, Launch, Start
from chroma_lint.javascript.runners.looks import NAMED_AS_TEST
from chroma_lint.javascript.semantics.resolution import SOURCE_SUFFIXES, Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.system import machine


def launches_of(codebase: Codebase, start: Start) -> Iterator[tuple[Launch, list[str]]]:
    """Each with the files that it runs."""
    command, resolver = start.command, codebase.shared(Resolver)
    variables = {name: text for name, text in command.variables.items() if name not in codebase.settings.flags}
    launch = Launch(SCRIPT, start.directory, None, replace(command, operands=command.operands[1:], variables=variables))
    code = command.values("-e", "--eval")
    if command.program != OTHER and command.operands and not code:
        found = resolver.named(command.operands[0], start.directory)
        is_sure = start.is_sure or NAMED_AS_TEST.search(found.name)
        doubt = "" if is_sure else f"is run by the script {start.script}, which may or may not be a test"
        if found.kind == "source":
            yield replace(launch, doubt=doubt), [found.name]
            return
    words = [word for text in (*command.operands, *code, *command.values(*PRELOADS)) for word in _paths_in(text)]
    words += [
        each for each in command.operands if inside(start.directory, each) in codebase.project.scripts_without_ending
    ]
    matchers = patterns.globs(start.directory, words)
    named = {found.name for word in words if (found := resolver.named(word, start.directory)).kind == "source"}
    named |= {path for path in codebase.sources("javascript") if any(m(machine.absolute(path)) for m in matchers)}
    tasks = codebase.shared(TaskFiles)
    named.update(tasks.served_by(command.operands, start.directory))
    of_tasks = (resolver.named(*each) for each in tasks.scripts_of_tasks(command.operands, start.directory))
    named.update(each.name for each in of_tasks if each.kind == "source" and not NAMED_AS_TEST.search(each.name))
    doubt = f"is named in the script {start.script}, for a program that chroma-lint doesn't know"
    yield replace(launch, command=replace(launch.command, operands=()), doubt=doubt, calls_exports=True), sorted(named)


def _paths_in(text: str) -> list[str]:
    """`./seed` in `require('./seed')`, and `steps/*.js` in `--require=steps/*.js`."""
    words = re.findall(r"[\w@./*{},-]+", text)
    return [word for word in words if word.endswith(SOURCE_SUFFIXES) or "*" in word or word.startswith("./")]
