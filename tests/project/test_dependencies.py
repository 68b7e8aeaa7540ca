import pytest

from chroma_lint.project.dependencies import allowed_versions, dependency_modules
from chroma_lint.project.discovery import load_project
from tests.support.command import write

MANIFESTS = {
    "pep 621": (
        "pyproject.toml",
        """\
        [project]
        name = "My.App"
        keywords = ["notes"]
        dependencies = [
            # "commented-out",

            "chromadb==0.5.0; python_version > '3.9'",
        ]
        optional-dependencies = { all = ["my-app[ai]"], ai = ["Sentence-Transformers[onnx]>=2"] }
        """,
    ),
    "groups": (
        "pyproject.toml",
        '[dependency-groups]\na = ["chromadb == 0.5.0", {include-group = "b"}]\nb = ["sentence_transformers"]',
    ),
    "poetry": (
        "api/pyproject.toml",
        """\
        [tool.poetry.dependencies]
        python = "^3.10"
        chromadb = { version = "0.5.0", optional = true }
        [tool.poetry.group.dev.dependencies]
        sentence-transformers = "^2.1"
        """,
    ),
    "pipenv": ("Pipfile", '[packages]\nchromadb = "==0.5.0"\n[dev-packages]\nsentence-transformers = "*"'),
    "pip": (
        "requirements/dev.txt",
        "\ufeff-r base.txt\r\n# why\r\nchromadb==0.5.0 \\\r\n  --hash=sha256:00\r\nsentence-transformers  # big\r\n",
    ),
    "setup.cfg": (
        "setup.cfg",
        "[options]\ninstall_requires =\n  chromadb==0.5.0\n[options.extras_require]\nai = sentence-transformers",
    ),
    "setup.py": (
        "setup.py",
        """\
        BASE = ["chromadb==0.5.0"]
        extras = {"ai": BASE + ["sentence-transformers", "app"]}
        setup(name="app", install_requires=BASE, extras_require=extras, keywords=["notes"])
        """,
    ),
}


@pytest.mark.parametrize("kind", MANIFESTS)
def test_reads_names_and_versions(tmp_path, kind):
    project = load_project(write(tmp_path, dict([MANIFESTS[kind]])))
    assert dependency_modules(project) == {"chromadb", "sentence_transformers"}
    assert [str(versions) for versions in allowed_versions(project, "ChromaDB")] == ["==0.5.0"]


def test_a_lock_file_gives_versions_and_declares_nothing(tmp_path):
    project = load_project(write(tmp_path, {"uv.lock": '[[package]]\nname = "chromadb"\nversion = "1.0.2"'}))
    assert dependency_modules(project) == set()
    assert [str(versions) for versions in allowed_versions(project, "chromadb")] == ["==1.0.2"]


def test_a_broken_manifest_costs_only_itself(tmp_path):
    files = {"a/pyproject.toml": "[project", "b/pyproject.toml": "project = 1", "setup.py": "setup("}
    assert dependency_modules(load_project(write(tmp_path, {**files, "requirements.txt": "redis"}))) == {"redis"}
