import shutil
import sys

import pytest

from tests.support.command import REPOSITORY, process


def uv(*arguments, **options):
    run = process(sys.executable, "-m", "uv", *arguments, **options)
    assert run.status == 0, run.err


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_finds_a_fixtures_leak_without_chromadb(here, checkout, source):
    environment = here.parent / "environment"
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", here.parent / "wheels", checkout)
        (requirement,) = (here.parent / "wheels").glob("*.whl")
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, requirement)
    shutil.copytree(REPOSITORY / "fixtures/default-database", here, dirs_exist_ok=True)

    check = process(environment / "bin/chroma-lint", "check")
    flake8 = process(environment / "bin/flake8", "--select=CHR", "--require-plugins=chroma-lint")
    for run in (check, flake8):
        assert run.status == 1, run.err
        assert run.out.removeprefix("./").startswith("notes/store.py:")
        assert " CHR001 " in run.out
    assert process(environment / "bin/chroma-lint", "explain", "CHR001").out.startswith("# CHR001")
    assert "No module named 'chromadb'" in process(environment / "bin/python", "-c", "import chromadb").err
