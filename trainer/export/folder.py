"""One aspect's encoder as a sentence-transformers folder that gives exactly our vectors."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import trainer.inference
from trainer.encoders import AND
from trainer.files import reset_modes
from trainer.inference.head import Head
from trainer.inference.joining import save_heads

MODULES = [{"idx": 0, "name": "0", "path": "", "type": "module.AspectEncoder"}]


def write_encoder(trunk_folder: Path, head: Head | Sequence[Head], card: str, folder: Path) -> None:
    """`folder` must not exist yet. Several heads are joined. What they know of annotators is left out."""
    folder.mkdir(parents=True)
    shutil.copytree(trunk_folder, folder / "trunk")
    heads = [head] if isinstance(head, Head) else head
    save_heads(
        [replace(h, components=[m for m in h.components if m.share], state=None) for h in heads], folder
    )
    for source in Path(trainer.inference.__file__).parent.glob("[!_]*.py"):
        shutil.copyfile(source, folder / source.name)
    (folder / "modules.json").write_text(json.dumps(MODULES))
    config = {"model_type": "SentenceTransformer", "similarity_fn_name": "cosine"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(config))
    (folder / "README.md").write_text(card, encoding="utf-8")
    reset_modes(folder)


def licence_of(trunk_folder: Path) -> str:
    """Those of a transformer trunk's backbones, read without loading them."""
    first = json.loads((trunk_folder / "transformer.json").read_text())
    licences = [about["licence"] for about in filter(None, [first, first.get("second")])]
    return AND.join(licence or "not stated" for licence in licences) if any(licences) else ""
