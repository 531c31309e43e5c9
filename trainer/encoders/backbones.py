"""Whether a backbone can be had, and from where, found out without loading it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from trainer.encoders import AND
from trainer.errors import BackboneError, InputError

MARKS = ("modules.json", "config.json")
WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
HUB_PATIENCE_SECONDS = 3
"""For a model that is in the cache. The libraries would try each of its files for most of a minute."""


class Found(NamedTuple):
    name: str
    """A folder's absolute path, or a model's full name on huggingface.co."""
    source: str
    """What to load: the name, or its folder in the cache while the hub does not serve it."""


def locate_backbone(names: str) -> str:
    """One backbone, or two that are joined by " + "."""
    if names.count(AND) > 1:
        raise InputError("A study can join two backbones at most.")
    try:
        return AND.join(find_backbone(name).name for name in names.split(AND))
    except BackboneError as error:
        raise InputError(str(error)) from error


def find_backbone(name: str) -> Found:
    folder = Path(name).expanduser()
    is_folder = any((folder / mark).exists() for mark in MARKS)
    found = Found(*[str(folder.resolve())] * 2) if is_folder else _on_hub(name)
    try:
        has_own_code = _has_own_code(found.source)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BackboneError(f"The settings of the backbone {name!r} cannot be read ({error}).") from error
    if has_own_code:
        raise BackboneError(
            f"The backbone {name!r} needs code of its own (trust_remote_code), which Aspectwise never runs. "
            "Choose a model that sentence-transformers loads without it."
        )
    return found


def _on_hub(name: str) -> Found:
    from huggingface_hub.errors import GatedRepoError, HfHubHTTPError

    # sentence-transformers takes a bare name to be one of its own.
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for repository in repositories:
        if cached := _cached_folder(repository):
            refusal = _refusal(repository, timeout=HUB_PATIENCE_SECONDS)
            return Found(repository, str(cached) if refusal else repository)
    for repository in repositories:
        if not (refusal := _refusal(repository)):
            return Found(repository, repository)
        if isinstance(refusal, GatedRepoError):
            raise BackboneError(
                f"The backbone {name!r} is gated. Accept its terms at https://huggingface.co/{repository}, "
                "and start Aspectwise with a token of that account in HF_TOKEN."
            )
        if not isinstance(refusal, ValueError | HfHubHTTPError):
            raise BackboneError(
                f"The backbone {name!r} is not on this machine, and huggingface.co does not answer. Connect "
                "to it once, or name a sentence-transformers folder."
            )
    raise BackboneError(
        f"The backbone {name!r} is neither a sentence-transformers folder nor a model that this machine can "
        "download from huggingface.co. A private model needs a token in HF_TOKEN."
    )


def _refusal(repository: str, **patience: Any) -> Exception | None:
    """Why the hub does not serve the model. It is asked once, with no retries."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    refusal: Exception | None = None
    for mark in MARKS:
        try:
            get_hf_file_metadata(hf_hub_url(repository, mark), **patience)
        except EntryNotFoundError as error:
            refusal = error
        except Exception as error:  # Its releases differ in their HTTP library, and so in their errors.
            return error
        else:
            return None
    return refusal


def _cached_folder(repository: str) -> Path | None:
    """None unless a download got as far as the weights and the vocabulary."""
    from huggingface_hub import try_to_load_from_cache

    for mark in MARKS:
        try:
            path = try_to_load_from_cache(repository, mark, os.environ.get("SENTENCE_TRANSFORMERS_HOME"))
        except ValueError:  # It is no model's name.
            return None
        if isinstance(path, str):
            folder = Path(path).parent
            is_whole = all(any(any(folder.rglob(one)) for one in kind) for kind in (WEIGHTS, VOCABULARIES))
            return folder if is_whole else None
    return None


def _has_own_code(source: str) -> bool:
    modules = _settings(source, "modules.json") or [{"type": "sentence_transformers.", "path": ""}]
    if not all(module["type"].startswith("sentence_transformers.") for module in modules):
        return True
    config = _settings(source, Path(modules[0]["path"], "config.json").as_posix()) or {}
    if not config.get("auto_map"):
        return False
    import transformers

    # Some models name their code, though transformers has since taken it in. Others claim a kind that it
    # knows, and would load as that kind, with random weights in place of their own.
    is_built_in = all(hasattr(transformers, name) for name in config.get("architectures") or ["?"])
    return not (is_built_in and config.get("model_type") in transformers.CONFIG_MAPPING)


def _settings(source: str, file: str) -> Any:
    """None if the model has no such file."""
    path = Path(source, file)
    if not Path(source).is_dir():
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        try:
            path = Path(hf_hub_download(source, file))
        except EntryNotFoundError:
            return None
    return json.loads(path.read_bytes()) if path.exists() else None
