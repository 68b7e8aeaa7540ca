import pytest

from tests.support.interpreting import UNKNOWN, OneOf, interpret

BOTH_VERSIONS = pytest.mark.parametrize("package", ["pydantic", "pydantic.v1"])


@BOTH_VERSIONS
def test_defaults_factories_and_aliases(agrees, package):
    source = f"""
        from typing import ClassVar, Optional
        from {package} import BaseModel, Field, PrivateAttr

        class Base(BaseModel):
            kind: ClassVar[str] = "store"
            host: str = "localhost"
            tags: list = []
            name: str = Field(default_factory=lambda: "made")
            _cache: dict = PrivateAttr(default_factory=dict)
            _client: object = PrivateAttr()

        class Store(Base):
            database: str = Field(..., alias="db")
            tenant: Optional[str] = Field(None, description="unused")

        one, two = Store(db="a", other=1), Store(db="b", host="far")
        one.tags.append("x")
        result = [one.dict(), two.dict(), one._cache, hasattr(one, "_client"), hasattr(one, "other"), Store.kind]
    """
    first = {"host": "localhost", "tags": ["x"], "name": "made", "database": "a", "tenant": None}
    agrees(source, [first, {**first, "host": "far", "tags": [], "database": "b"}, {}, False, False, "store"])


def test_values_take_the_annotated_type(agrees):
    source = """
        from enum import Enum
        from pathlib import Path
        from typing import Annotated, Literal, Optional, Union
        from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, HttpUrl, SecretStr

        class Mode(str, Enum):
            DISK = "disk"
            MEMORY = "memory"

        class Disk(BaseModel):
            kind: Literal["disk"]
            path: Path = Path("data")

        class Server(BaseModel):
            kind: Literal["server"]
            port: int = 8000

        class Config(BaseModel):
            on: bool
            off: bool | None
            home: Optional[Path]
            mode: Mode
            key: SecretStr
            url: HttpUrl
            store: Union[Disk, Server]
            spares: list[Disk]
            named: dict[str, "Server"]
            name: Annotated[str, BeforeValidator(lambda v: v + "1"), AfterValidator(lambda v: v + "2")]
            size: Annotated[int, Field(default=3)]

        c = Config(
            on="Yes", off="0", home="/srv", mode="memory", key="k", url="http://chroma.invalid:9/x", name="n",
            store={"kind": "server", "port": "9000"}, spares=[{"kind": "disk"}], named={"a": {"kind": "server"}},
        )
        result = [
            c.on, c.off, str(c.home / "db"), c.mode is Mode.MEMORY, c.key.get_secret_value(), str(c.key), c.url.host,
            c.url.port, c.store.port, str(c.spares[0].path), c.named["a"].port, c.name, c.size,
        ]
    """
    agrees(source, [True, False, "/srv/db", True, "k", "*" * 10, "chroma.invalid", 9, 9000, "data", 8000, "n12", 3])


def test_validators_run_in_pydantics_order(agrees):
    source = """
        from pydantic import BaseModel, computed_field, field_validator, model_validator

        result = []

        class Config(BaseModel):
            tenant: str = "t"
            database: str
            untouched: str = "u"

            @model_validator(mode="before")
            @classmethod
            def first(cls, data):
                return {**data, "tenant": "given"}

            @field_validator("database", "untouched")
            @classmethod
            def after(cls, value, info):
                return f"{value}-{info.data['tenant']}-{info.field_name}"

            @field_validator("database", mode="before")
            def before(cls, value):
                return value + "-before"

            @field_validator("tenant", mode="wrap")
            @classmethod
            def around(cls, value, handler):
                return handler(value).upper()

            def model_post_init(self, context):
                result.append("post")

            @model_validator(mode="after")
            def last(self):
                result.append(self.label)
                return self

            @computed_field
            @property
            def label(self) -> str:
                return f"{self.database}/{self.untouched}"

        Config(database="d")
    """
    agrees(source, ["post", "d-before-GIVEN-database/u"])


def test_validators_of_the_first_version(agrees):
    source = """
        from pydantic.v1 import BaseModel, root_validator, validator

        class Config(BaseModel):
            tenant: str = "t"
            database: str = None
            path = "p"

            @root_validator(pre=True)
            def first(cls, values):
                return {"path": "given", **values}

            @validator("database", always=True)
            def named(cls, value, values):
                return value or values["tenant"] + "_db"

            @root_validator
            def last(cls, values):
                values["path"] += "/" + values["database"]
                return values

        result = Config.parse_obj({}).dict()
    """
    agrees(source, {"tenant": "t", "database": "t_db", "path": "given/t_db"})


def test_copies_and_dumps(agrees):
    source = """
        from pydantic import BaseModel, ConfigDict, Field

        class Inner(BaseModel):
            path: str = "p"

        class Config(BaseModel):
            model_config = ConfigDict(extra="allow", populate_by_name=True)
            name: str = Field("n", alias="label")
            host: str | None = None
            inner: Inner = Inner()

        c = Config.model_validate({"name": "x", "more": 1})
        d = c.model_copy(update={"host": "h"}, deep=True)
        d.inner.path = "q"
        result = [
            c.model_dump(exclude_none=True), c.model_dump(exclude_unset=True, by_alias=True),
            d.model_dump(exclude={"more"}), Config.model_construct(host="z").name, list(Config.model_fields),
            Config.model_validate_json('{"label": "j"}').name, Config.model_fields["name"].default,
        ]
    """
    dumps = [{"name": "x", "inner": {"path": "p"}, "more": 1}, {"label": "x", "more": 1}]
    agrees(
        source, [*dumps, {"name": "x", "host": "h", "inner": {"path": "q"}}, "n", ["name", "host", "inner"], "j", "n"]
    )


@pytest.mark.parametrize(
    "arguments", ["", "name=''", "name='a', port='x'", "name='a', port=0", "name='prod'", "name='a', mode='b'"]
)
def test_invalid_input_raises(agrees, arguments):
    source = f"""
        from typing import Literal
        from pydantic import BaseModel, Field, ValidationError, field_validator

        class Config(BaseModel):
            name: str = Field(min_length=1)
            port: int = Field(1, gt=0)
            mode: Literal["a"] = "a"

            @field_validator("name")
            @classmethod
            def refuse(cls, value):
                if value == "prod":
                    raise ValueError(value)
                return value

        try:
            result = Config({arguments}).name
        except ValidationError:
            result = "refused"
    """
    agrees(source, "refused")


def test_dataclasses(agrees):
    source = """
        import dataclasses
        from pydantic import Field
        from pydantic.dataclasses import dataclass

        @dataclass(frozen=False)
        class Config:
            port: int
            name: str = Field(default="n")
            tags: list = dataclasses.field(default_factory=list)

            def __post_init__(self):
                self.name += str(self.port + 1)

        c = Config("1")
        result = [c.name, c.tags]
    """
    agrees(source, ["n2", []])


def test_input_that_is_not_known_may_set_any_field():
    source = """
        from pydantic import BaseModel

        class Config(BaseModel):
            database: str = "unit_test"

        result = Config(**hidden({})).database
    """
    assert interpret(source).reveal() == OneOf("unit_test", UNKNOWN)


def test_an_alias_that_is_not_known_may_set_its_field():
    source = """
        from pydantic import AliasPath, BaseModel, Field

        class Config(BaseModel):
            database: str = Field("unit_test", validation_alias=AliasPath("store", "name"))

        result = [Config().database, Config(store={"name": "main"}).database]
    """
    assert interpret(source).reveal() == ["unit_test", OneOf("unit_test", UNKNOWN)]


def test_a_subclass_of_a_librarys_model(agrees):
    source = """
        from langchain_core.retrievers import BaseRetriever
        from pydantic import Field, PrivateAttr, model_validator

        class Retriever(BaseRetriever):
            path: str = Field(default="./data")
            size: int = 1
            _client: object = PrivateAttr(default=None)

            def __init__(self, **given):
                super().__init__(**given)

            @model_validator(mode="after")
            def connect(self):
                if self._client is None:
                    self._client = self.path + "/db"
                return self

            def _get_relevant_documents(self, query):
                return []

        made = Retriever(size=2, name="n")
        result = [made._client, made.size, made.name]
    """
    agrees(source, ["./data/db", 2, "n"])


def test_attrs(agrees):
    source = """
        import attr
        import attrs

        @attrs.define
        class Base:
            host: str
            tags: list = attrs.Factory(list)
            _port: int = attrs.field(default="1", converter=int)

        @attrs.frozen
        class Store(Base):
            name: str = attrs.field()
            label: str = attrs.field(init=False)

            @name.default
            def _name(self):
                return self.host + "_db"

            def __attrs_post_init__(self):
                object.__setattr__(self, "label", self.name.upper())

        @attr.s
        class Old:
            path = attr.ib(default="p")
            other: str = "class attribute"

        result = [attrs.asdict(attrs.evolve(Store("h", port="2"), host="g")), attr.asdict(Old())]
    """
    agrees(source, [{"host": "g", "tags": [], "_port": 2, "name": "h_db", "label": "H_DB"}, {"path": "p"}])
