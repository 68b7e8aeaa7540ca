"""Streamlit's AppTest, which runs a script from its top each time. Any widget may be in any state."""

import runpy

import _model
import dotenv


class AppTest:
    def __init__(self, script):
        self._script = script

    @classmethod
    def from_file(cls, script_path, **options):
        # Like a .env file, the script is looked for from the calling file's directory.
        path = dotenv.find_dotenv(str(script_path))
        return cls(lambda: runpy.run_path(path, run_name="__main__"))

    @classmethod
    def from_function(cls, script, *, args=None, kwargs=None, **options):
        return cls(lambda: script(*(args or ()), **(kwargs or {})))

    def run(self, **options):
        self._script()
        return self

    def __getattr__(self, name):
        return _model.unknown("it belongs to a Streamlit page")
