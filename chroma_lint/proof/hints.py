"""Words that hint at what a definition does, in any language. Each list errs towards too many."""

from __future__ import annotations

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MAY_ALTER = _words("environ env putenv load_dotenv chdir modules meta_path patch monkeypatch mock")
ALTERS = re.compile(
    r"\benv(iron)?(\[[^\n]*\]|\.\w+)?\s*(\?\?|\|\|)?=(?!=)|\benv(iron)?\.(update|setdefault|pop|clear)"
    r"|del\w* \w+\.env|assign\(process"
    r"|putenv|load_dotenv|chdir|sys\.modules|meta_path|\b(monkey)?patch\b|\bmock\b"
)
"""A change to the environment, the import system or another module. `MAY_ALTER` saves looking."""
LOADS_BY_NAME = _words("import_module __import__ exec_module run_path run_module require __subclasses__")
STARTS = _words(
    "subprocess runpy executable system py python AppTest node spawn fork execPath spawnSync execSync execFileSync "
    "execFile execa StdioClientTransport Worker"
)
"""Running a file as a program."""
_RESOLVES = _words("import_string import_from_string resolve_name locate instantiate get_class uvicorn")
LOADS = LOADS_BY_NAME | STARTS | _RESOLVES | _words("import from importorskip patch setattr spec_from_file_location")
READS_GLOBALS = _words("globals eval exec")
SEARCHES = (b"getattr", b"* as", b"eval(", b"exec(", b"globals(", b"vars(", b"getmembers", b"__dict__")
"""A file with one of these may use a name that it doesn't spell."""
CALL = re.compile(r"[\w)\]>]\(|\bnew\b|\bimport\b")
COMMON_METHODS = _words("get set update items keys values pop append extend copy clear join split format then catch")
"""Methods of the built-in types. A call of one says nothing about the project's method of that name."""
INERT_RECEIVERS = _words("logger log logging print console warnings __all__")
"""What is handed to these is never called."""
CONSTRUCTS = _words("constructor construct model_post_init validator model_validator field_validator root_validator")
"""Methods, and decorators of methods, that run when an object is made."""
DEFAULTS = ("default", "module")
"""What a front end calls a module's default export, which its importers may give any name."""
MEMBER = re.compile(r"\b(\w+)(?:\(\))?(?=(?:\??\.#?|, .)([\w$]+))")
"""A holder, and a member of it."""
