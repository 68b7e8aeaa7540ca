"""platformdirs, appdirs and Click's directory, as on Linux."""

import os
from pathlib import Path

import platformdirs


def _under(variable, usual, *ending):
    def directory(appname=None, appauthor=None, version=None, *arguments, **options):
        base = os.getenv(variable) or os.path.expanduser(usual)
        return os.path.join(base, *[part for part in (appname, appname and version, *ending) if part])

    return directory, lambda *arguments, **options: Path(directory(*arguments, **options))


user_data_dir, user_data_path = _under("XDG_DATA_HOME", "~/.local/share")
user_config_dir, user_config_path = _under("XDG_CONFIG_HOME", "~/.config")
user_cache_dir, user_cache_path = _under("XDG_CACHE_HOME", "~/.cache")
user_state_dir, user_state_path = _under("XDG_STATE_HOME", "~/.local/state")
user_log_dir, user_log_path = _under("XDG_STATE_HOME", "~/.local/state", "log")
site_data_dir, site_data_path = _under("XDG_DATA_DIRS", "/usr/local/share")
site_config_dir, site_config_path = _under("XDG_CONFIG_DIRS", "/etc/xdg")


def get_app_dir(app_name, roaming=True, force_posix=False):
    name = "-".join(app_name.split()).lower()
    return os.path.expanduser(f"~/.{name}") if force_posix else user_config_dir(name)


class PlatformDirs:
    def __init__(self, appname=None, appauthor=None, version=None, *arguments, **options):
        self.appname = appname
        self.version = version

    def __getattr__(self, name):
        return getattr(platformdirs, name)(self.appname, None, self.version)
