"""`--chroma-record`: writes down where each client went, and holds that against the static verdicts."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from chroma_lint.chroma.names import is_default
from chroma_lint.runtime.policy import Policy

_WORKER_KEY = "chroma_lint_clients"

RecordedClient = dict[str, Any]
"""One entry of the record, as JSON."""


class Recording:
    def __init__(self, policy: Policy, file: str) -> None:
        self.policy = policy
        self.file = Path(file).absolute()
        if not self.file.parent.is_dir() or self.file.is_dir():
            raise pytest.UsageError(f"--chroma-record: can't write a file at {file!r}")
        if self.file.exists() and self.file.suffix != ".json":
            # `--chroma-record tests/test_app.py` must not overwrite the test.
            raise pytest.UsageError(f"--chroma-record: {file!r} exists and is no .json file")
        self.environment = dict(os.environ)
        self.clients: list[RecordedClient] = []
        self.summary: list[str] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.clients += getattr(node, "workeroutput", {}).get(_WORKER_KEY, [])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.clients += self.policy.journal.read("connection")
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput[_WORKER_KEY] = self.clients
        elif not self._conclude() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.summary:
            terminalreporter.section("chroma-lint: the run against the verdicts")
            terminalreporter.line("\n".join(self.summary))

    def _conclude(self) -> bool:
        """Whether the record was written and bears the verdicts out."""
        clients = [json.loads(text) for text in sorted({json.dumps(client) for client in self.clients})]
        try:
            verdicts = _static_verdicts(self.policy.root, self.environment)
        except RuntimeError as error:
            self.summary, agreed = [f"The verdicts could not be had: {error}"], False
        else:
            clients = [judge(client, verdicts) for client in clients]
            self.summary = summarise(clients, verdicts)
            agreed = not any(client["contradicts"] for client in clients)
        try:
            self.file.write_text(json.dumps({"version": 1, "clients": clients}, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            self.summary.append(f"Could not write {self.file}: {error.strerror}")
            return False
        self.summary.append(f"Recorded in {self.file}")
        return agreed


def judge(client: RecordedClient, verdicts: Mapping[str, str]) -> RecordedClient:
    """Adds the client's site, which is the innermost call that is one, and how it stands with that site's verdict."""
    site = next((place for place in client["built_at"] if place in verdicts), None)
    verdict = verdicts.get(site or "")
    leaked = not client["isolated"] and is_default(client["tenant"], client["database"])
    contradicts = verdict == "unreached" or (verdict == "proven" and leaked)
    return {**client, "site": site, "verdict": verdict, "contradicts": contradicts}


def summarise(clients: list[RecordedClient], verdicts: Mapping[str, str]) -> list[str]:
    lines = set()
    for client in clients:
        place = client["site"] or next(iter(client["built_at"]), "library code")
        store = f"{client['kind']} {client['store']}" if client["kind"] in ("server", "directory") else client["kind"]
        line = f"{place}: {client['verdict'] or 'no site'}; went to {client['tenant']}/{client['database']} ({store})"
        lines.add(line + ("  CONTRADICTION" if client["contradicts"] else ""))
    built = {client["site"] for client in clients} - {None}
    contradicted = {client["site"] for client in clients if client["contradicts"]}
    return [
        *sorted(lines),
        f"Sites: {len(verdicts)}. Built in this run: {len(built)}. Contradicted: {len(contradicted)}.",
    ]


def _static_verdicts(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """From a child process: in this one, the suite may have stubbed what the analysis imports."""
    # The working directory leaves the import path, so that no file of the project's can run.
    program = "import sys; sys.path[:] = filter(None, sys.path); from chroma_lint.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "check", "--format", "json"]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    try:
        sites = json.loads(done.stdout)["sites"]
    except ValueError:
        raise RuntimeError((done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]) from None
    # Of two sites on one line, the one that promises less stands for both.
    order = ("unreached", "proven", "unproven", "violation")
    sites.sort(key=lambda site: order.index(site["verdict"]))
    return {f"{site['path']}:{site['line']}": site["verdict"] for site in sites}
