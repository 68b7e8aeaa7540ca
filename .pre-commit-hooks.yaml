- id: chroma-lint
  name: chroma-lint
  description: Keeps test runs out of production's Chroma vector database.
  entry: chroma-lint check
  language: python
  # One check of the whole project on every commit: a changed test, or a deleted
  # conftest, can expose a client in a file that the commit doesn't touch.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
