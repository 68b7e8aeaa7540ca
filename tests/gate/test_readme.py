import re

from tests.support.command import REPOSITORY, process
from tests.support.manual import URL, Reader, blocks


def test_a_newcomer_installs_from_a_clone_and_fixes_the_example(here, checkout, monkeypatch):
    reader = Reader("../README.md", checkout, here.parent, monkeypatch)
    for line in (f"git clone {URL}", "pip install ./chroma-lint"):
        run = reader.types(line)
        assert run.status == 0, run.err
    assert reader.types("cd chroma-lint/fixtures/default-database").status == 0
    monkeypatch.chdir("chroma-lint/fixtures/default-database")
    assert reader.untyped == {"scripts/test"}, "which is what runs this test"

    typed, shown = blocks("../README.md", "console")[0].removeprefix("$ ").split("\n", 1)
    assert process("bash", "-c", typed).out == shown
    in_prose = re.findall("`((?:chroma-lint|flake8) [^`]+)`", (REPOSITORY / "README.md").read_text())
    statuses = {line: process("bash", "-c", line).status for line in sorted(in_prose, key=lambda line: "--fix" in line)}
    assert list(statuses.values()) == [1, 1, 0], statuses
    assert "No module named 'chromadb'" in process(reader.environment / "bin/python", "-c", "import chromadb").err
