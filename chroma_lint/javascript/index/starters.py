"""The functions that start a program or a thread. The models and the index go by this same table."""

from __future__ import annotations

from chroma_lint.engine.scan import Scan
from chroma_lint.engine.source import names

_BY_PACKAGE = {
    "child_process": "spawn spawnSync exec execSync execFile execFileSync fork",
    "worker_threads": "Worker",
    "execa": "default execa execaSync execaCommand execaCommandSync execaNode $",
    "cross-spawn": "default spawn sync",
    "shelljs": "exec",
    "tinyexec": "x exec xSync",
    "zx": "$ $.sync",
    "dax-sh": "default $",
    "bun": "$ spawn spawnSync",
    "nano-spawn": "default",
    "node-pty": "spawn",
    "@actions/exec": "exec getExecOutput",
    "@expo/spawn-async": "default",
}
SPAWNERS = tuple(
    f"{package}.{name}".removesuffix(".default") for package, members in _BY_PACKAGE.items() for name in members.split()
)
_PACKAGES = names("zx/globals cluster concurrently pm2 python-shell pythonia").union(_BY_PACKAGE)
STARTING_WORDS = _PACKAGES | names("Bun Worker StdioClientTransport spawn spawnSync")


def is_a_starter(specifier: str) -> bool:
    return specifier.removeprefix("node:") in _PACKAGES or "client/stdio" in specifier


def may_start_processes(scan: Scan) -> bool:
    is_buns = "Bun" in scan.names and (scan.members.holds("spawn") or "$" in scan.members)
    is_spelt = any(map(scan.spells, ("child_process", "worker_threads", "StdioClientTransport")))
    return is_buns or is_spelt or any(map(is_a_starter, scan.imports))
