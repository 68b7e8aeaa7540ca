"""Small projects on disk, and the command run on them."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from pathlib import Path

from chroma_lint.cli import main

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "chroma_lint"]

STORE = 'import chromadb\n\n\ndef connect():\n    return chromadb.PersistentClient("data")\n'
TEST = "from store import connect\n\n\ndef test_connect():\n    connect()\n"
LEAK = {"store.py": STORE, "test_store.py": TEST}
"""One CHR001, at store.py:5:12."""


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return root


def command(*arguments):
    """Runs chroma-lint in this process, from the working directory."""
    out, err = (TextIOWrapper(BytesIO(), encoding="utf-8", newline="", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return Run(status, *(stream.buffer.getvalue().decode(errors="surrogateescape") for stream in (out, err)))


def reported(*arguments):
    """The findings of `chroma-lint check`, each as `path:line: CODE`."""
    run = command("check", "--format=json", *arguments)
    assert run.status in (0, 1), run.err
    findings = json.loads(run.out)["findings"]
    assert run.status == bool(findings)
    return [f"{finding['path']}:{finding['line']}: {finding['code']}" for finding in findings]


def process(*arguments, cwd=None, stdin="", **environment):
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        input=stdin if isinstance(stdin, bytes) else stdin.encode(),
        capture_output=True,
        timeout=900,
    )
    return Run(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))


def git(root, *arguments, check=True, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run = process("git", *identity, *arguments, cwd=root, GIT_CONFIG_GLOBAL=os.devnull, **options)
    assert run.status == 0 or not check, run.err
    return run
