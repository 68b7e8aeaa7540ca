"""The entry point of the runs that the rules about stubs judge."""

from chroma_lint.python.stubs.survey import stub_events as run_stub_suites

__all__ = ["run_stub_suites"]
