"""Whether a backbone can be had, found out without loading it."""

from pathlib import Path

from trainer.encoders import AND
from trainer.errors import InputError

MARKS = ("modules.json", "config.json")


def locate_backbone(names: str) -> str:
    """One backbone, or two that are joined by " + "."""
    if names.count(AND) > 1:
        raise InputError("A study can join two backbones at most.")
    return AND.join(map(_locate, names.split(AND)))


def _locate(name: str) -> str:
    """A folder's absolute path, or the name of a model on huggingface.co or in its local cache."""
    folder = Path(name).expanduser()
    if any((folder / mark).exists() for mark in MARKS):
        return str(folder.resolve())
    from huggingface_hub import hf_hub_download

    # sentence-transformers takes a bare name to be one of its own.
    for repository in [name] if "/" in name else [f"sentence-transformers/{name}", name]:
        for mark in MARKS:
            try:
                hf_hub_download(repository, mark)
                return repository
            except (OSError, ValueError):
                continue
    raise InputError(
        f"The backbone {name!r} is neither a sentence-transformers folder nor a model that this machine can "
        "download from huggingface.co."
    )
