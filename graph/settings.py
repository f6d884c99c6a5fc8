"""Everything an operator can set, read from `VOUCH_*` environment variables."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

import phonenumbers
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from graph.errors import InvalidInput


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VOUCH_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default=Path("~/.vouch"), validate_default=True)
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    redis_url: str | None = Field(default=None, repr=False)
    snapshots: str | None = None
    secret: SecretStr | None = None

    timezone: ZoneInfo = ZoneInfo("UTC")
    phone_region: str | None = None
    retention_days: PositiveInt | None = None

    train_every_minutes: PositiveFloat = 360
    train_after_changes: PositiveInt = 1000
    train_gap_minutes: PositiveFloat = 5
    job_lease_seconds: PositiveFloat = 30

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    taxonomy: Path | None = None
    search_url: str | None = Field(default=None, repr=False)
    search_rate: PositiveFloat = 60
    search_seconds: PositiveFloat = 60

    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    token_rate: PositiveInt = 600
    researcher_rate: PositiveInt = 120
    service_rate: PositiveInt | None = None
    cut_off_seconds: PositiveFloat = 300
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("home", "taxonomy")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("embedding_model")
    @classmethod
    def _model(cls, model: str) -> str:
        if model.lower() == "off":
            return "off"
        if model.startswith(("/", ".", "~")):
            return str(Path(model).expanduser().absolute())
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
            raise ValueError("give off, a hub's OWNER/NAME, or a folder that begins with / or ./")
        return model

    @field_validator("neo4j_uri")
    @classmethod
    def _bolt(cls, uri: str | None) -> str | None:
        if uri and not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://", uri):
            raise ValueError("give a Bolt address, such as bolt://localhost:7687")
        return uri

    @field_validator("redis_url")
    @classmethod
    def _redis(cls, url: str | None) -> str | None:
        if url and not url.startswith(("redis://", "rediss://")):
            raise ValueError("give a URL, such as redis://:PASSWORD@localhost:6379")
        return url

    @field_validator("search_url")
    @classmethod
    def _web(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", url):
            raise ValueError("give a SearXNG's address, such as http://localhost:8888")
        return url and url.rstrip("/").removesuffix("/search")

    @field_validator("secret")
    @classmethod
    def _long(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and len(secret) < 24:
            raise ValueError("give at least 24 characters, as from `openssl rand -hex 24`")
        return secret

    @field_validator("phone_region")
    @classmethod
    def _known_region(cls, region: str | None) -> str | None:
        if region and region.upper() not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError("give a two-letter country code, such as GB or US")
        return region and region.upper()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, origins: object) -> object:
        if isinstance(origins, str):
            return [origin.rstrip("/") for origin in origins.replace(",", " ").split()]
        return origins

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (f"VOUCH_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
            raise InvalidInput(" ".join(faults).replace("Value error, ", "")) from None

    def folder(self, name: str = "") -> Path:
        """A folder under `home`, which only its owner can enter."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(mode=0o700, exist_ok=True)
        return self.home / name

    def environment(self, **changes: str) -> dict[str, str]:
        """The variables that give a child process these settings."""
        values = {name: value for name, value in self if value} | changes
        return {f"VOUCH_{name.upper()}": _spelled(value) for name, value in values.items()}


def _spelled(value: object) -> str:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return ",".join(value) if isinstance(value, tuple) else str(value)
