"""Imported once by the process from which the jobs are forked, so that no job pays for it."""

import gc

import chroma_lint.analysis
import chroma_lint.chroma.javascript.plugin
import chroma_lint.editor.jobs
import chroma_lint.fixes.plan
import chroma_lint.javascript.runners.ecosystem
import chroma_lint.python.syntax.lower  # noqa: F401
from chroma_lint.project.cache import analyzer_digest

analyzer_digest()
gc.freeze()
