"""Every setting, read from `ASPECTWISE_*` environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from trainer.encoders import DEFAULT_BACKBONE


class Settings(BaseSettings):
    """An empty URL means the one-machine default: SQLite, the filesystem broker, our own Label Studio."""

    model_config = SettingsConfigDict(env_prefix="ASPECTWISE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: Path.home() / ".aspectwise")
    database_url: str = ""
    broker_url: str = ""
    public_url: str = ""

    label_studio_url: str = ""
    label_studio_public_url: str = ""
    label_studio_token: SecretStr = SecretStr("")
    label_studio_environment: Path | None = None

    secret_key: SecretStr = SecretStr("")
    admin_password: SecretStr = SecretStr("")

    backbone: str = DEFAULT_BACKBONE
    word_vectors: Path | None = None
    """A word2vec or GloVe file for the encoders that read words. Without one, they train their own."""
    auto_deep_minutes: float = 20
    """A deep retrain starts by itself only if it should take less than this; 0 switches that off."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()
