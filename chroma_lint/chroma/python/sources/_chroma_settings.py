"""Chroma's `Settings`, with the fields that decide where the data goes. `load` is modelled in code."""

import _chroma_settings
import _model
from _pydantic_settings import BaseSettings


class Settings(BaseSettings):
    model_config = {"env_file": ".env", "extra": "allow"}

    chroma_api_impl: str = "chromadb.api.rust.RustBindingsAPI"
    chroma_db_impl: str | None = None
    chroma_server_host: str | None = None
    chroma_server_http_port: int | None = None
    is_persistent: bool = False
    persist_directory: str = "./chroma"

    def __init__(self, /, **values):
        _chroma_settings.load(self, values)

    def __getattr__(self, name):
        return _model.unknown(f"the setting {name} isn't modelled")

    def __getitem__(self, name):
        return getattr(self, name)

    require = __getitem__
