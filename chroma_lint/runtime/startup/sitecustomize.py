"""Guards a child of a guarded test run, also under an interpreter that doesn't have chroma-lint installed."""

import importlib.util
import os
import sys

_STARTUP = os.path.dirname(__file__)
_PACKAGE = os.path.dirname(os.path.dirname(_STARTUP))


def _inherit_guard() -> None:
    if "chroma_lint" not in sys.modules:
        # By its file, because the directory around it holds another environment's packages.
        spec = importlib.util.spec_from_file_location("chroma_lint", os.path.join(_PACKAGE, "__init__.py"))
        assert spec is not None and spec.loader is not None
        sys.modules["chroma_lint"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["chroma_lint"])
    importlib.import_module("chroma_lint.runtime.children").inherit_guard()


def _run_the_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != _STARTUP]
    this = sys.modules.pop("sitecustomize")
    if importlib.util.find_spec("sitecustomize") is None:
        sys.modules["sitecustomize"] = this
    else:
        importlib.import_module("sitecustomize")


if sys.version_info >= (3, 10):  # noqa: UP036 (the child may be any Python)
    _inherit_guard()
_run_the_hidden_sitecustomize()
