"""The address and the token of one Label Studio."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from annotator.credentials import generated_secret
from annotator.settings import Settings
from trainer.errors import InputError


@dataclass(frozen=True)
class Connection:
    id: int | None
    """None for the installation's."""
    url: str
    public_url: str
    token: str = field(repr=False)

    @classmethod
    def of(cls, key: int | None, url: str, public_url: str, token: str) -> "Connection":
        return cls(key, _address(url), _address(public_url or url), token.strip())

    @classmethod
    def from_settings(cls, settings: Settings) -> "Connection":
        token = settings.label_studio_token.get_secret_value()
        return cls.of(None, settings.label_studio_url, settings.label_studio_public_url, token)


def owner_token(settings: Settings) -> str:
    """Of the Label Studio that `aspectwise up` runs."""
    return generated_secret(settings.home, "label-studio-token")


def _address(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")
    except ValueError:
        pass
    raise InputError(
        "Label Studio's address must look like https://label.example.org, with no password in it."
    )
