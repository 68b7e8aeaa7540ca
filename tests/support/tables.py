"""Tables of tiny projects, in `*.cases` files.

`=== title: CODE CODE` starts a case and lists its findings. `--- path` starts a file, the first being
`tests/test_a.py`. `# CODE` marks the line of a finding where that matters, and `>>> text` is part of a message.
Imports of the usual modules are added, and so are the modules below where a case mentions them.
"""

import json
import re
from typing import NamedTuple

import pytest

from tests.oracle.source import assemble
from tests.support.command import command, write

_MODULES = {
    "store": """def connect(path=None):
    return chromadb.PersistentClient(path or os.getenv("STORE", "data"))""",
    "flagged": """EARLY = os.getenv("UNIT_TEST_MODE")

def connect(early=False):
    on = EARLY if early else os.getenv("UNIT_TEST_MODE")
    return chromadb.PersistentClient("data", database="unit_test" if on else "default_database")""",
    # Uses up the steps that code with no way to a client gets.
    "busy": "def work():\n" + "    len(str(abs(int(1))))\n" * 900,
}
_IMPORTED = (*_MODULES, "chromadb", "subprocess", "shutil")


class Case(NamedTuple):
    title: str
    files: dict
    codes: list
    phrases: list


def read_cases(path):
    parts = re.split(r"^=== (.*):(.*)\n", path.read_text(), flags=re.M)[1:]
    return [_case(*parts[index : index + 3]) for index in range(0, len(parts), 3)]


def _case(title, codes, text):
    phrases = re.findall(r"^>>> (.*)", text, flags=re.M)
    parts = ["tests/test_a.py", *re.split(r"^--- (.*)\n", re.sub(r"^>>> .*\n", "", text, flags=re.M), flags=re.M)]
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    if not parts[1].strip():
        del files["tests/test_a.py"]
    files = {f"{name}.py": body for name, body in _MODULES.items() if re.search(rf"\b{name}\b", text)} | files
    if not re.search(r"^--- .*(pytest\.|tox\.ini|setup\.cfg)|tool\.pytest", text, flags=re.M):
        files["pytest.ini"] = "pythonpath = ."
    files = {path: _with_imports(body) if path.endswith(".py") else body for path, body in files.items()}
    files = {path: body if path.endswith(".py") and body.strip() else body or "\n" for path, body in files.items()}
    return Case(title, {**files, **assemble(files.items())}, sorted(codes.split()), phrases)


def _with_imports(body):
    used = (name for name in _IMPORTED if re.search(rf"(?<![\w.\"'/]){name}\.(?!py)", body))
    lines = [f"import {name}\n" for name in used if not re.search(rf"import {name}\b", body)]
    return "".join(lines) + "from pathlib import Path\n" * ("Path(" in body) + body


def cases_in(directory):
    cases = [(path.stem, case) for path in sorted(directory.glob("*.cases")) for case in read_cases(path)]
    return [pytest.param(case, id=f"{table}: {case.title}") for table, case in cases]


def assert_findings(case, root):
    write(root, {path: text.encode() for path, text in case.files.items()})
    findings = json.loads(command("check", "--format=json", "--no-cache").out)["findings"]
    said = "\n".join(f"{each['path']}:{each['line']} {each['code']} {each['message']}" for each in findings)
    assert sorted(each["code"] for each in findings) == case.codes, said
    marked = {
        (path, number, found[1])
        for path, text in case.files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if (found := re.search(r"# (CHR\d+)$", line))
    }
    assert marked <= {(each["path"], each["line"], each["code"]) for each in findings}, said
    assert [phrase for phrase in case.phrases if phrase not in said] == [], said
