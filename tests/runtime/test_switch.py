import pytest

from tests.support.command import reported, write
from tests.support.suites import run_suite, write_files


def test_does_nothing_until_switched_on(tmp_path):
    suite = """
        import os, sys, pytest

        @pytest.mark.chroma_live
        def test_untouched(request):
            ours = {name for name in sys.modules if name.startswith(("chroma", "libcst", "filelock"))}
            assert ours == {"chroma_lint", "chroma_lint.runtime", "chroma_lint.runtime.pytest_plugin"}
            assert "UNIT_TEST_MODE" not in os.environ
            assert not hasattr(pytest.importorskip, "__wrapped__")
            with pytest.raises(pytest.FixtureLookupError):
                request.getfixturevalue("chroma_client")
    """
    run = run_suite(write_files(tmp_path, {"test_a.py": suite}), "--strict-markers")
    assert run.outcomes == {"test_untouched": "passed"}, run.output


@pytest.mark.parametrize(("inherited", "expected"), [({}, "true"), ({"UNIT_TEST_MODE": "1"}, "1")])
def test_sets_the_flag_before_conftests_and_leaves_chromadb_unimported(tmp_path, inherited, expected):
    files = {
        "conftest.py": f"import os\nassert os.environ['UNIT_TEST_MODE'] == {expected!r}",
        "test_a.py": "import sys\ndef test_light(): assert not {'chromadb', 'libcst'} & set(sys.modules)",
    }
    assert run_suite(write_files(tmp_path, files), "--chroma-isolate", **inherited).outcomes == {"test_light": "passed"}


@pytest.mark.parametrize(
    ("files", "options", "complaint"),
    [
        ({"pytest.ini": "[pytest]\nchroma_isolate = maybe"}, [], "chroma_isolate must be true or false"),
        ({"pyproject.toml": "[tool.chroma-lint]\nflag = []"}, ["--chroma-isolate"], "flags"),
        ({}, ["--chroma-real", "-o", "chroma_import_timeout=soon"], "must be a number of seconds"),
        ({}, ["--chroma-record=missing/run.json"], "can't write a file"),
        ({"test_a.py": ""}, ["--chroma-record", "test_a.py"], "exists and is no .json file"),
    ],
)
def test_bad_configuration_is_a_usage_error(tmp_path, files, options, complaint):
    run = run_suite(write_files(tmp_path, files), *options)
    assert run.status == pytest.ExitCode.USAGE_ERROR
    assert complaint in run.output
    assert "Traceback" not in run.output


@pytest.mark.parametrize(
    "configuration",
    [
        {"pytest.ini": "[pytest]\nchroma_isolate = true\n"},
        {"pyproject.toml": "[tool.pytest.ini_options]\nchroma_isolate = true\n"},
        {"pytest.ini": "[pytest]\naddopts = --chroma-isolate\n"},
    ],
)
def test_the_static_check_knows_what_the_plugin_does(here, configuration):
    suite = """\
        import os, chromadb
        def test_a():
            chromadb.PersistentClient("data", database="test" if os.getenv("UNIT_TEST_MODE") else "default_database")
    """
    write(here, {"test_a.py": suite})
    assert reported("--enable=CHR007") == ["test_a.py:3: CHR005", "test_a.py:3: CHR007"]
    write(here, configuration)
    assert reported("--enable=CHR007") == []
