"""pydantic-settings, and the `BaseSettings` of pydantic's first version. `load` is modelled in code."""

import json
import os

import _model
import _pydantic_settings
import tomllib
import yaml
from _pydantic import BaseModel


class BaseSettings(BaseModel):
    model_config = {"validate_default": True}

    def __init__(self, /, **values):
        _pydantic_settings.load(self, values)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls, init_settings, env_settings, dotenv_settings, file_secret_settings
    ):
        return init_settings, env_settings, dotenv_settings


class FirstBaseSettings(BaseSettings):
    model_config = {"_model_first_version": True}

    @classmethod
    def settings_customise_sources(
        cls, settings_cls, init_settings, env_settings, dotenv_settings, file_secret_settings
    ):
        customise = getattr(getattr(cls, "Config", None), "customise_sources", None)
        if customise is None:
            return init_settings, env_settings, dotenv_settings
        sources = customise(
            init_settings=lambda settings: init_settings(),
            env_settings=lambda settings: {**dotenv_settings(), **env_settings()},
            file_secret_settings=lambda settings: {},
        )
        return [lambda source=source: source(cls) for source in sources]


def read(settings, given, environment, files):
    cls = type(settings)
    sources = cls.settings_customise_sources(
        cls, init_settings=given, env_settings=environment, dotenv_settings=files, file_secret_settings=dict
    )
    return [source() for source in sources]


class PydanticBaseSettingsSource:
    def __init__(self, settings_cls, *arguments, **options):
        self.settings_cls = settings_cls
        self.config = settings_cls.model_config
        self._arguments = arguments
        self._options = options

    def prepare_field_value(self, field_name, field, value, value_is_complex):
        return value


class InitSettingsSource(PydanticBaseSettingsSource):
    def __call__(self):
        return self._arguments[0] if self._arguments else self._options["init_kwargs"]


class EnvSettingsSource(PydanticBaseSettingsSource):
    def __call__(self):
        return _pydantic_settings.from_variables(self.settings_cls, self._options, False)


class DotEnvSettingsSource(PydanticBaseSettingsSource):
    def __call__(self):
        return _pydantic_settings.from_variables(
            self.settings_cls, {**dict(zip(["env_file"], self._arguments)), **self._options}, True
        )


class _FileSource(PydanticBaseSettingsSource):
    def __call__(self):
        paths = self._arguments[0] if self._arguments else self._options.get(self._key) or self.config.get(self._key)
        found = {}
        for path in paths if isinstance(paths, (list, tuple)) else [paths]:
            text = path and _model.read_file(os.path.expanduser(path))
            if text:
                found.update(self._parse(text) or {})
        return found


class JsonConfigSettingsSource(_FileSource):
    _key = "json_file"

    def _parse(self, text):
        return json.loads(text)


class TomlConfigSettingsSource(_FileSource):
    _key = "toml_file"

    def _parse(self, text):
        return tomllib.loads(text)


class YamlConfigSettingsSource(_FileSource):
    _key = "yaml_file"

    def _parse(self, text):
        return yaml.safe_load(text)
