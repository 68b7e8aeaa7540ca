import pytest

from tests.support.command import LEAK, command, write


@pytest.mark.parametrize(
    ("files", "package"),
    [
        ({"requirements.txt": "langchain_chroma>=1\nrequests"}, "langchain-chroma"),
        ({"pyproject.toml": "[project]\ndependencies = ['mem0ai']"}, "mem0ai"),
        ({"web/package.json": '{"devDependencies": {"@mastra/chroma": "1"}}'}, "@mastra/chroma"),
    ],
)
def test_a_project_that_shows_no_site_is_told_so(here, files, package):
    write(here, {"app.py": "print()", **files})
    run = command("check")
    assert run.status == 0
    assert f"The project depends on {package}, but no call was found that builds a client" in run.out + run.err


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "chromadb", **LEAK},
        {"requirements.txt": "chroma-lint\nchromatic", "package.json": '{"dependencies": {"chroma-js": "3"}}'},
        {"package.json": "[]", "web/package.json": "{"},
    ],
)
def test_no_other_project_is(here, files):
    write(here, {"app.py": "print()", **files})
    run = command("check")
    assert run.status in (0, 1)
    assert "depends on" not in run.out + run.err
