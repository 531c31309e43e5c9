"""Generated texts in which two independent aspects are planted, and an annotator who knows them."""

import csv
import random

from annotator.store.enums import Channel, Source
from annotator.study.questions.asking import ask
from annotator.study.records.documents import documents_by_id
from annotator.study.records.recording import Reply, record
from annotator.study.records.screens import streams

ASPECTS = {"colour": "the paint is a colour", "animal": "we saw an animal"}
CLASSES = {"colour": ["red", "green", "blue"], "animal": ["cat", "dog"]}
FILLER = [
    a + b
    for a in ("ba", "ko", "mi", "su", "te", "lo", "ni", "fa")
    for b in ("dar", "pel", "vin", "tok", "rus")
]


def rows(count=150, seed=0, prefix="d"):
    rng = random.Random(seed)
    found = []
    for number in range(count):
        colour, animal = rng.choice(CLASSES["colour"]), rng.choice(CLASSES["animal"])
        sentences = [
            f"The paint is {colour} {colour}.",
            f"We saw an {animal} {animal}.",
            " ".join(rng.sample(FILLER, 8)) + ".",
        ]
        rng.shuffle(sentences)
        found.append(
            {"id": f"{prefix}{number}", "text": " ".join(sentences), "colour": colour, "animal": animal}
        )
    return found


def write_corpus(path, **options):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", "text", "colour", "animal"])
        writer.writeheader()
        writer.writerows(rows(**options))
    return path


def true_answer(aspect, anchor, left, right):
    """From the three texts."""
    first, second, third = (
        next(word for word in CLASSES[aspect] if word in text) for text in (anchor, left, right)
    )
    return [["neither", "right"], ["left", "both"]][first == second][first == third]


def answer_questions(workspace, study, count, annotator="ann", answer=true_answer):
    """Ask `count` screens in each stream, and answer them."""
    names = {aspect.id: aspect.name for aspect in study.aspects}
    for stream in streams(study):
        questions = [
            q for offer in ask(workspace, study, stream, count, Channel.FILE) for q in offer.screen.questions
        ]
        with workspace.write(study) as session:
            replies = []
            for question in questions:
                ids = [question.anchor_id, question.left_id, question.right_id]
                documents = documents_by_id(session, ids)
                texts = [documents[key].text for key in ids]
                replies.append(Reply(question, annotator, answer(names[question.aspect_id], *texts), 5.0))
            record(session, replies, Source.API)


def unseen_auc(encode, aspect):
    """`encode` takes texts and gives that aspect's vectors."""
    from trainer.evaluation.retrieval import retrieval_auc

    unseen = rows(60, seed=1)
    return retrieval_auc(encode([row["text"] for row in unseen]), [row[aspect] for row in unseen])


def tiny_backbone(folder):
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = list("abcdefghijklmnopqrstuvwxyz0123456789")
    words = [*"the paint is we saw an colour animal".split(), *CLASSES["colour"], *CLASSES["animal"], *FILLER]  # noqa: SIM905
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        ".",
        *letters,
        *(f"##{c}" for c in letters),
        *words,
    ]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
    )
    BertModel(config).save_pretrained(folder / "bert")
    BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(folder / "bert")
    SentenceTransformer(str(folder / "bert"), device="cpu").save(
        str(folder / "model"), create_model_card=False
    )
    (folder / "model/README.md").write_text("---\nlicense: Apache-2.0\n---\n")
    return folder / "model"
