"""Studies of any size, whose texts are sentences of beer reviews drawn together."""

import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotator.corpus import read_corpus, write_rows
from benchmarks.corpora import BACKBONES, DESCRIPTIONS
from benchmarks.results import RESULTS
from trainer.encoders import AND, DEFAULT_BACKBONE
from trainer.supervision.labels import Labels

STUDY = "speed"
ASPECTS = dict(list(DESCRIPTIONS["beer"].items())[:3])
SIZES = (2000, 20_000, 200_000, 1_000_000)
REAL_BACKBONE_UP_TO = 2000


def home_of(size: int) -> Path:
    return RESULTS / f"home-speed-{size}"


@contextmanager
def copy_of(size: int) -> Iterator[Path]:
    """Model files never change, so they are linked."""
    with tempfile.TemporaryDirectory(dir=RESULTS) as scratch:

        def copy(source: str, target: str) -> None:
            Path(target).hardlink_to(source) if source.endswith(".safetensors") else shutil.copy(
                source, target
            )

        yield shutil.copytree(home_of(size), Path(scratch, "home"), copy_function=copy)


def write_corpus(data: Path, size: int, path: Path) -> dict[str, Labels]:
    """Three sentences of one review, whose ratings the text takes, and one of another. Ids are positions."""
    rng, reviews = random.Random(0), read_corpus(data / "beer.jsonl.gz", ["text"], "id").documents
    sentences = [
        [part.strip() + "." for part in review.text.split(".") if part.strip()] or ["?"] for review in reviews
    ]
    sources = [rng.randrange(len(reviews)) for _ in range(size)]
    ratings = {name: [reviews[at].fields[f"labels.{name}"] for at in sources] for name in ASPECTS}
    rows = (
        {
            "id": row,
            "text": " ".join(
                [*rng.choices(sentences[at], k=3), rng.choice(rng.choice(sentences)), f"No. {row}"]
            ),
        }
        | {name: ratings[name][row] for name in ASPECTS}
        for row, at in enumerate(sources)
    )
    write_rows(path, ["id", "text", *ASPECTS], rows)
    return {name: Labels.parse(values) for name, values in ratings.items()}


def new_documents(prefix: str, count: int) -> list[dict[str, str]]:
    return [{"id": f"{prefix}-{n}", "text": f"A pale ale, new in {prefix} as No. {n}."} for n in range(count)]


def backbone_for(size: int) -> str:
    """The stand-in is a backbone's token vectors without its layers, twice, so features are as wide."""
    folder = RESULTS / "stand-in-backbone"
    if size <= REAL_BACKBONE_UP_TO:
        return DEFAULT_BACKBONE
    if not folder.exists():
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import StaticEmbedding

        real = SentenceTransformer(BACKBONES["e5"], device="cpu")
        static = StaticEmbedding(real.tokenizer, real[0].auto_model.get_input_embeddings().weight.data)
        SentenceTransformer(modules=[static]).save(str(folder), create_model_card=False)
    return AND.join([str(folder)] * 2)
