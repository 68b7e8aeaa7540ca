"""What a definition does through libraries, by the words that it uses."""

from __future__ import annotations

import posixpath
from collections.abc import Collection

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.libraries import WRITE
from chroma_lint.engine.source import COMPUTED_COMMAND, Facts, names
from chroma_lint.python.index.starters import names_a_starter
from chroma_lint.python.index.texts import RUNNERS_OF_FILES
from chroma_lint.python.libraries.registry import models
from chroma_lint.python.semantics.library import loads_variables
from chroma_lint.system.file_commands import spells_a_rewrite
from chroma_lint.system.handed_files import is_of_data
from chroma_lint.system.removals import may_remove

RUN_MODULES = names("runpy multiprocessing AppTest pytester testdir call_command")
_RUNS_THE_PROJECT = names(
    "pytester testdir runpytest makepyfile live_server live_server_url LiveServerTestCase StaticLiveServerTestCase "
    "doctest script_runner InteractiveConsole InteractiveInterpreter timeit"
).union(RUNNERS_OF_FILES)
_PATCHES = names("patch monkeypatch MonkeyPatch mocker setenv delenv setitem delitem syspath_prepend")
_OF_A_MOCK, _CONFIGURE_A_MOCK = names("return_value side_effect"), names("attach_mock configure_mock reset_mock")
_LASTING_CALLS = names(
    "putenv unsetenv chdir load_dotenv Dynaconf stopall reload addsitedir clearenv "
    "register_new_resolver register_resolver"
)
_READ_DOTENV = names("dotenv dotenv_values find_dotenv")
_OF_THE_PROCESS = frozenset({"environ", "environb", "modules", "meta_path", "argv", "session_state", "stash"})
_CONTEXTS = names("override_settings modify_settings app_context request_context test_request_context")
_ENTER_OR_LEAVE = names("start stop __enter__ enter_context enterContext enable disable push")
_SAY_WHAT_RUNS = names("__defaults__ __kwdefaults__ __code__ __class__ __bases__")
_READS_ENVIRONMENT = names(
    "environ getenv expanduser expandvars home getcwd cwd pydantic_settings BaseSettings decouple environs dynaconf"
)
_WRITES_FILES = names(
    "open write_text write_bytes touch mkdir makedirs copy copy2 copyfile copytree move rename symlink symlink_to "
    "extract extractall unpack_archive"
)
_READS_FILES = names("load loads open read_text safe_load")
_LINKS = names("symlink symlink_to")
_GIVE_ANNOTATIONS = names("__annotations__ get_annotations get_type_hints")
_READ_A_SIGNATURE = names("signature annotation")
_REDIRECTS = names("redirect RedirectResponse HttpResponseRedirect HttpResponsePermanentRedirect")
_STARTS_WORK = names(
    "Timer Thread create_task ensure_future run_in_executor start_new_thread submit call_soon call_later "
    "run_coroutine_threadsafe apply_async atexit addfinalizer addCleanup finalize"
)
_ASSIGN_BY_NAME = names("setattr delattr vars __setattr__ __delattr__")
_IMPORT_BY_NAME = names("import_module __import__")
_MAY_BE_HANDED_ON = _LASTING_CALLS | _WRITES_FILES | _IMPORT_BY_NAME
_RUNS_TAGS = names("unsafe_load unsafe_load_all UnsafeLoader CUnsafeLoader Loader CLoader")
_LOADING_LIBRARIES = names("django hydra pydoc uvicorn werkzeug")
_LOAD_BY_NAME = names("get_class get_method get_object import_from_string import_string instantiate locate")
_ASKS_BY_NAME = frozenset({"getfixturevalue", "lazy_fixture", "lf"})
_TEST_CLIENTS = names("TestClient test_client ASGITransport WSGITransport")


def traits_of(codebase: Codebase, path: str, facts: Facts, library_names: Collection[str], *, is_of_tests: bool) -> int:
    """Without a path, they are those of the library's function with these names."""
    code = _Code(codebase, path, facts, library_names, is_of_tests)
    calls, words = code.calls, code.words
    found = {
        Trait.RUNS_TEXT: code.picks_modules_unseen(),
        Trait.ALTERS_PROCESS: code.alters_process(),
        Trait.STARTS_PROGRAMS: code.starts_programs,
        Trait.LASTS: code.changes_the_process() or code.leaves_a_patch(),
        Trait.LOADS_ANYTHING: code.loads_by_name() or code.runs_any_file(),
        Trait.READS_ENVIRONMENT: not words.isdisjoint(_READS_ENVIRONMENT),
        Trait.WRITES_FILES: code.moves or code.writes_files or code.has_a_file_rewritten(),
        Trait.REMOVES_FILES: code.moves or "move" in calls or may_remove(facts, code.of_libraries),
        Trait.LEADS_ANYWHERE: bool(calls & _REDIRECTS or words & _GIVE_ANNOTATIONS) or words >= _READ_A_SIGNATURE,
        Trait.STARTS_WORK: not calls.isdisjoint(_STARTS_WORK) or "Thread" in words,
        Trait.PAUSES: not calls.isdisjoint(("sleep", "wait")),
        Trait.SENDS_REQUESTS: not words.isdisjoint(_TEST_CLIENTS),
        Trait.ASKS_BY_NAME: not calls.isdisjoint(_ASKS_BY_NAME),
    }
    return sum(trait for trait, applies in found.items() if applies)


class _Code:
    def __init__(
        self, codebase: Codebase, path: str, facts: Facts, library_names: Collection[str], is_of_tests: bool
    ) -> None:
        self._codebase, self._path, self._facts, self._is_of_tests = codebase, path, facts, is_of_tests
        members = (each.rpartition(".")[2] for each in facts.dotted if each.partition(".")[0] in library_names)
        handed_on = _MAY_BE_HANDED_ON.intersection((*members, *facts.variables & {"open"})) - facts.calls
        self.of_libraries = handed_on.union(library_names)
        self.calls = facts.calls | self.of_libraries
        self.words = self.calls | facts.attributes | facts.variables
        self._changed = facts.exposes | facts.stores
        self._patches = not self.words.isdisjoint(_PATCHES) or "monkeypatch" in facts.opens
        self.starts_programs = names_a_starter(facts, self.of_libraries)
        self.moves = "replace" in self.calls and not self.calls.isdisjoint(("os", "pathlib"))
        # An imported function may have any name here, and any parameters.
        imported = self.of_libraries - (set() if "shutil" in self.of_libraries else {"copy"})
        self.writes_files = not _WRITES_FILES.isdisjoint(facts.calls - facts.reading_calls | imported)

    def picks_modules_unseen(self) -> bool:
        """The facts only know the table as `sys.modules`."""
        facts = self._facts
        is_aliased = "modules" in self.of_libraries or ("modules" in facts.attributes and "sys" not in facts.variables)
        return is_aliased and "sys" in self.of_libraries

    def alters_process(self) -> bool:
        facts, calls = self._facts, self.calls
        sets_a_mock_up = not facts.stores.isdisjoint(_OF_A_MOCK) or not calls.isdisjoint(_CONFIGURE_A_MOCK)
        may_be_handed_sys = "sys" not in facts.variables and "modules" in facts.opens | facts.called_on
        return (
            self._patches
            or sets_a_mock_up
            or ("chmod" in calls and self._is_of_tests)
            or self.starts_programs
            or not calls.isdisjoint(RUN_MODULES | _LINKS)
            or "setattr" in facts.attributes
            or may_be_handed_sys
            or facts.changes_unseen
        )

    def changes_the_process(self) -> bool:
        facts, changed, of_libraries = self._facts, self._changed, self.of_libraries
        return (
            not self.calls.isdisjoint(_LASTING_CALLS)
            or any(map(loads_variables, self.calls - _READ_DOTENV))
            or not changed.isdisjoint(_OF_THE_PROCESS)
            or ("_data" in facts.attributes and "environ" in self.words)
            or ("environ" in of_libraries and not changed.isdisjoint(facts.variables))
            or ("sys" in of_libraries and "path" in changed)
            or ("streamlit" in of_libraries and "secrets" in self.words)
            or ("flask" in of_libraries and not changed.isdisjoint(("g", "session")))
        )

    def leaves_a_patch(self) -> bool:
        facts = self._facts
        has_context = self._patches or not self.calls.isdisjoint(_CONTEXTS)
        return (
            (has_context and not facts.attributes.isdisjoint(_ENTER_OR_LEAVE))
            or not facts.stores.isdisjoint(_SAY_WHAT_RUNS)
            or "__kwdefaults__" in facts.exposes
            or "MonkeyPatch" in self.calls
            or not _ASSIGN_BY_NAME.isdisjoint(self.of_libraries)
        )

    def loads_by_name(self) -> bool:
        calls, of_libraries = self.calls, self.of_libraries
        return (
            not _IMPORT_BY_NAME.isdisjoint(of_libraries - self._facts.calls)
            or bool(of_libraries & _LOADING_LIBRARIES and calls & _LOAD_BY_NAME)
            or "fileConfig" in calls
            or ("dictConfig" in calls and not calls.isdisjoint(_READS_FILES))
            or ("yaml" in of_libraries and not self.words.isdisjoint(_RUNS_TAGS))
        )

    def runs_any_file(self) -> bool:
        """What a test starts may be any part of the project."""
        facts = self._facts
        runs_pytest = "pytest" in self.of_libraries and "main" in self.calls and "__name__" not in self.words
        runs_code = self.starts_programs or runs_pytest or self.calls & RUN_MODULES or self.words & _RUNS_THE_PROJECT
        if self._is_of_tests:
            return bool(runs_code) or self._may_import_what_it_wrote()
        return bool(runs_code) and (
            "sys.executable" in facts.dotted or COMPUTED_COMMAND in facts.strings or not self._path
        )

    def _may_import_what_it_wrote(self) -> bool:
        facts = self._facts
        if "syspath_prepend" in self.calls or (
            "sys" in self.of_libraries and "path" in self._changed and facts.imports
        ):
            return True
        written = {posixpath.basename(text).removesuffix(".py") for text in facts.strings if text.endswith(".py")}
        imported = self._codebase.scan(self._path).imports if written and self.writes_files else ()
        return any(name.rpartition(".")[2] in written for name in imported)

    def has_a_file_rewritten(self) -> bool:
        """By a program or a library that it tells of a file of data."""
        if self._path and self.starts_programs and spells_a_rewrite(self._codebase.scan(self._path)):
            return True
        if not any(map(is_of_data, self._facts.strings)):
            return False
        imports = (name.partition(".")[0] for name in self._codebase.scan(self._path).imports)
        has_a_stranger = any(name in self.of_libraries and models().is_unknown(name) for name in imports)
        writers = self._facts.calls - {"open", "dumps", "to_dict"} if self.of_libraries else ()
        return has_a_stranger or any(name.startswith((*WRITE, "set_key", "unset_key")) for name in writers)
