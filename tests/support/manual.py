"""The code blocks of the manual, so that tests follow what it says."""

import os
import re
import sys
from pathlib import Path

from tests.support.command import REPOSITORY, process

URL = "https://github.com/OWNER/chroma-lint"


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```$", (REPOSITORY / "docs" / page).read_text(), re.M | re.S)
    assert found
    return found


class Reader:
    """Types a page's commands as they stand, in a new virtual environment. Its git URL leads to `checkout`."""

    def __init__(self, page, checkout, home, monkeypatch):
        lines = (line for block in blocks(page, "sh") for line in block.splitlines())
        self.untyped = {line.partition("  #")[0].strip() for line in lines}
        self._commands = set(self.untyped)
        self.environment = home / "environment"
        assert process(sys.executable, "-m", "venv", self.environment).status == 0
        path = (self.environment / "bin", Path(sys.executable).parent, os.environ["PATH"])
        for name, value in {
            "PATH": os.pathsep.join(map(str, path)),
            "PRE_COMMIT_HOME": home / "pre-commit",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_COUNT": 1,
            "GIT_CONFIG_KEY_0": f"url.{checkout.as_uri()}.insteadOf",
            "GIT_CONFIG_VALUE_0": URL,
        }.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("PYTHONPATH", raising=False)

    def types(self, line, **options):
        assert line in self._commands
        self.untyped.discard(line)
        return process("bash", "-c", line, **options)
