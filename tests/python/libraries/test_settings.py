import pytest

from tests.support.interpreting import UNKNOWN, OneOf, interpret


def test_sources_in_their_order(agrees):
    source = """
        import os
        from pydantic_settings import BaseSettings, SettingsConfigDict

        class Settings(BaseSettings):
            model_config = SettingsConfigDict(env_prefix="APP_", env_file=(".env", ".env.local", "absent.env"))
            given: str = "default"
            variable: str = "default"
            local: str = "default"
            saved: str = "default"
            unset: str = "default"

        os.environ.update(APP_GIVEN="variable", app_variable="variable", UNSET="no prefix")
        result = [list(each.model_dump().values()) for each in (Settings(given="given"), Settings(_env_file=None))]
    """
    files = {".env": "APP_VARIABLE=saved\nAPP_LOCAL=saved\nAPP_SAVED=saved", ".env.local": "app_local='local'"}
    expected = [["given", "variable", "local", "saved", "default"], ["variable", "variable", *["default"] * 3]]
    agrees(source, expected, files)


def test_aliases_types_and_nesting(agrees):
    source = """
        import os
        from pathlib import Path
        from pydantic import AliasChoices, BaseModel, Field, field_validator
        from pydantic_settings import BaseSettings

        class Store(BaseModel):
            host: str = "localhost"
            port: int = 8000

        class Settings(BaseSettings, env_prefix="APP_", env_nested_delimiter="__", env_ignore_empty=True):
            path: Path = Field(default="./data", alias="CHROMA_PATH")
            name: str = Field("n", validation_alias=AliasChoices("FIRST", "SECOND"))
            ignored: str = Field("kept", env="IGNORED")
            empty: str = "kept"
            testing: bool = False
            hosts: list[str] = []
            store: Store = Store(host="far")
            spare: Store = Store(host="far")
            checked: str = "a"

            @field_validator("checked")
            @classmethod
            def shout(cls, value):
                return value.upper()

        os.environ.update(
            APP_PATH="/unused", SECOND="s", IGNORED="x", APP_EMPTY="", APP_TESTING="1", APP_HOSTS='["a"]',
            APP_STORE__PORT="9",
        )
        s = Settings()
        result = [
            str(s.path / "db"), s.name, s.ignored, s.empty, s.testing, s.hosts, s.store.host, s.store.port,
            s.spare.host, s.checked,
        ]
    """
    agrees(source, ["data/db", "s", "kept", "kept", True, ["a"], "localhost", 9, "far", "A"])


def test_case_can_matter(agrees):
    source = """
        import os
        from pydantic_settings import BaseSettings

        class Settings(BaseSettings):
            chroma_name: str = "default"
            CHROMA_HOME: str = "default"

            class Config:
                case_sensitive = True

        os.environ.update(CHROMA_NAME="set", CHROMA_HOME="set")
        result = Settings().model_dump()
    """
    agrees(source, {"chroma_name": "default", "CHROMA_HOME": "set"})


def test_the_first_version(agrees):
    source = """
        import os
        from pydantic.v1 import BaseSettings, Field

        class Settings(BaseSettings):
            name: str = Field("n", env="STORE_NAME")
            port: int = 1

            class Config:
                env_prefix = "app_"
                env_file = ".env"

        os.environ["STORE_NAME"] = "set"
        result = Settings().dict()
    """
    agrees(source, {"name": "set", "port": 2}, {".env": "APP_PORT=2"})


def test_sources_of_the_projects_own(agrees):
    source = """
        import os
        from pydantic_settings import BaseSettings, YamlConfigSettingsSource

        class Settings(BaseSettings):
            model_config = {"yaml_file": "config.yaml"}
            name: str = "default"
            host: str = "default"

            @classmethod
            def settings_customise_sources(cls, settings_cls, init_settings, env_settings, **others):
                return YamlConfigSettingsSource(settings_cls), env_settings

        os.environ.update(NAME="variable", HOST="variable")
        result = Settings(host="given").model_dump()
    """
    agrees(source, {"name": "file", "host": "variable"}, {"config.yaml": "name: file"})


SETTINGS = """
    import os
    from pydantic_settings import BaseSettings

    class Settings(BaseSettings):
        unit_test_mode: bool = False
        database: str = "unit_test"
"""


@pytest.mark.parametrize(("flag", "expected"), [("true", True), (None, False)])
def test_a_field_reads_the_flag(flag, expected):
    assert interpret(SETTINGS + "    result = Settings().unit_test_mode", flag=flag).reveal() is expected


def test_a_variable_that_nothing_sets_may_hold_anything():
    source = SETTINGS + "    result = Settings().database"
    assert interpret(source, any_environment=True).reveal() == OneOf("unit_test", UNKNOWN)
    assert interpret(source).value().origin.note == "the fallback for DATABASE"


def test_dotenv_keeps_variables_unless_it_overrides(agrees):
    source = """
        import os
        from pathlib import Path
        from dotenv import dotenv_values, load_dotenv

        os.environ["STORE"] = "suite"
        load_dotenv(Path(__file__).parent / ".env")
        result = [os.environ["STORE"], os.environ["FULL"], dotenv_values(".env")["FULL"], load_dotenv("absent.env")]
        load_dotenv(dotenv_path=".env", override=True)
        result += [os.environ["STORE"], os.environ["FULL"]]
    """
    files = {".env": "# A comment\nexport STORE=file\nFULL=${STORE}/${ABSENT_NAME:-db}"}
    agrees(source, ["suite", "suite/db", "file/db", False, "file", "file/db"], files)


def test_dotenv_is_looked_for_from_the_calling_file_upwards():
    files = {
        ".env": "STORE=root",
        "app/.env": "STORE=near",
        "app/deep/config.py": "import dotenv\ndotenv.load_dotenv()",
    }
    assert interpret("import os, app.deep.config\nresult = os.getenv('STORE')", files).reveal() == "near"


def test_a_dotenv_file_that_a_test_writes_may_hold_unknown_parts():
    source = """
        import os, pathlib, tempfile, dotenv
        file = pathlib.Path(tempfile.mkdtemp()) / ".env"
        file.write_text(f"NAME=test_{hidden('x')}\\nHOST=h\\n")
        dotenv.load_dotenv(file)
        result = [os.getenv("NAME").startswith("test_"), os.getenv("HOST")]
    """
    assert interpret(source).reveal() == [True, "h"]


@pytest.mark.parametrize(("override", "expected"), [(False, "suite"), (True, OneOf("suite", UNKNOWN))])
def test_a_dotenv_file_that_is_not_committed_may_override_the_suite(override, expected):
    source = f"""
        import os, dotenv
        os.environ["STORE"] = "suite"
        dotenv.load_dotenv(override={override})
        result = os.environ["STORE"]
    """
    assert interpret(source, any_environment=True).reveal() == expected
    assert interpret(source).reveal() == "suite"


def test_platformdirs_follows_the_home_directory(agrees):
    source = """
        import os, platformdirs
        os.environ["HOME"] = "/people/me"
        os.environ.pop("XDG_DATA_HOME", None)
        os.environ["XDG_CACHE_HOME"] = "/caches"
        result = [platformdirs.user_data_dir("app"), str(platformdirs.PlatformDirs("app").user_cache_path / "db")]
    """
    agrees(source, ["/people/me/.local/share/app", "/caches/app/db"])


READERS = {
    "decouple": """
        from decouple import Config, RepositoryEnv
        read = Config(RepositoryEnv(".env"))
        result = [read("STORE"), read("PORT", cast=int), read("TESTING", default=False, cast=bool), read("N", "d")]
    """,
    "environs": """
        from environs import Env
        env = Env()
        env.read_env(".env")
        result = [env("STORE"), env.int("PORT"), env.bool("TESTING", False), env.str("N", default="d")]
    """,
    "django-environ": """
        import environ
        env = environ.Env(TESTING=(bool, False))
        environ.Env.read_env(".env")
        result = [env("STORE"), env.int("PORT"), env("TESTING"), env("N", default="d")]
    """,
    "starlette": """
        from starlette.config import Config
        read = Config(".env")
        result = [read("STORE"), read("PORT", cast=int), read("TESTING", bool, False), read("N", default="d")]
    """,
}


@pytest.mark.parametrize("library", READERS)
def test_typed_readers_of_variables(library):
    source = "\n        import os\n        os.environ.update(STORE='suite', TESTING='True')" + READERS[library]
    assert interpret(source, {".env": "STORE=file\nPORT=9"}).reveal() == ["suite", 9, True, "d"]
