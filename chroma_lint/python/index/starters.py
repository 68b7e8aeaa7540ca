"""The functions that start a program. The models and the index go by these same tables."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.engine.scan import Scan
from chroma_lint.engine.source import Facts, names

TAKE_A_COMMAND = names(
    "subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen "
    "subprocess.getoutput subprocess.getstatusoutput os.system os.popen pty.spawn asyncio.create_subprocess_shell "
    "pexpect.spawn pexpect.run anyio.run_process anyio.open_process trio.run_process psutil.Popen "
    "delegator.run invoke.run"
)
TAKE_WORDS = {
    "asyncio.create_subprocess_exec": 0,
    **{f"os.exec{style}": 1 for style in ("l", "le", "lp", "lpe")},
    **{f"os.spawn{style}": 2 for style in ("l", "le", "lp", "lpe")},
}
"""With the number of arguments before the first word. If the name ends in `e`, the environment comes last."""
TAKE_A_LIST = {
    **{f"os.{name}": 1 for name in ("execv", "execve", "execvp", "execvpe", "posix_spawn", "posix_spawnp")},
    **{f"os.spawn{style}": 2 for style in ("v", "ve", "vp", "vpe")},
}
"""With the position of the list. The environment follows it."""
BUILD_COMMANDS = names("execjs fabric invoke mirakuru plumbum sarge sh xprocess")
"""These packages get a command's words in other ways than as arguments."""
_FUNCTIONS = TAKE_A_COMMAND.union(TAKE_WORDS, TAKE_A_LIST)
_PACKAGES = BUILD_COMMANDS | names("subprocess pexpect delegator pty")
_MEMBERS = names("subprocess_exec subprocess_shell StdioServerParameters").union(
    name.rpartition(".")[2] for name in _FUNCTIONS if name.partition(".")[0] not in _PACKAGES
)
_TELLING_MEMBERS = _MEMBERS - {"system"}
STARTING_WORDS = _PACKAGES | _MEMBERS


def may_start_programs(scan: Scan) -> bool:
    packages = (name.partition(".")[0] for name in scan.imports)
    is_named = scan.names.has_any(_TELLING_MEMBERS) or any(map(scan.spells, ("subprocess", "os.system")))
    return is_named or not _PACKAGES.isdisjoint(packages)


def names_a_starter(facts: Facts, library_names: Iterable[str]) -> bool:
    """For one definition. Neither `chain.invoke()` nor `prompt.system` is one."""
    is_spelt = "subprocess" in facts.variables or "os.system" in facts.dotted or "system" in facts.calls
    is_member = not _TELLING_MEMBERS.isdisjoint((*facts.calls, *facts.attributes))
    return is_spelt or is_member or not STARTING_WORDS.isdisjoint(library_names)
