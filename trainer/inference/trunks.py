"""Saving and loading any kind of trunk."""

import json
from pathlib import Path

from .gated_cnn import GatedCnn
from .ordered import Ordered, OrderedOrthogonal
from .transformer import TransformerTrunk
from .trunk import Trunk

KINDS: list[type[Trunk]] = [TransformerTrunk, GatedCnn, Ordered, OrderedOrthogonal]
TRUNKS = {kind.name: kind for kind in KINDS}
FORMAT = 2


def save_trunk(trunk: Trunk, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    trunk.write(folder)
    (folder / "trunk.json").write_text(json.dumps({"format": FORMAT, "encoder": trunk.name}))


def load_trunk(folder: Path) -> Trunk:
    encoder = json.loads((folder / "trunk.json").read_text())["encoder"]
    return TRUNKS[encoder].read(folder).eval()
