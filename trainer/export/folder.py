"""One aspect's encoder as a sentence-transformers folder that gives exactly our vectors."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import trainer.inference
from trainer.inference.head import Head

MODULES = [{"idx": 0, "name": "0", "path": "", "type": "module.AspectEncoder"}]


def write_encoder(trunk_folder: Path, head: Head, card: str, folder: Path) -> None:
    """`folder` must not exist yet. What the head knows about annotators is left out."""
    shutil.copytree(trunk_folder, folder / "trunk")
    replace(head, members=[member for member in head.members if member.share], notes={}).save(
        folder / "head.safetensors"
    )
    for source in Path(trainer.inference.__file__).parent.glob("[!_]*.py"):
        shutil.copyfile(source, folder / source.name)
    (folder / "modules.json").write_text(json.dumps(MODULES))
    config = {"model_type": "SentenceTransformer", "similarity_fn_name": "cosine"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(config))
    (folder / "README.md").write_text(card, encoding="utf-8")
