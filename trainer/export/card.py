"""An exported encoder's README. It holds no document text and no annotator's name."""

import re
from dataclasses import dataclass
from pathlib import Path

from trainer.encoders import AND
from trainer.evaluation.progress import Agreement

TEMPLATE = """\
---
library_name: sentence-transformers
pipeline_tag: sentence-similarity
---

# {name}

Texts whose vectors have a high cosine are alike in this aspect:

> {description}

{facts}

From the folder that holds this one:

```python
from sentence_transformers import SentenceTransformer

model = SentenceTransformer("{folder}"{options})
vectors = model.encode(["A first text.", "A second text."])
print(model.similarity(vectors, vectors))
```

{notes}
"""
EXACT_NOTES = (
    "It needs sentence-transformers 6 or later. The Python files here are all the code that it runs."
)
PLAIN_NOTES = """\
It is made of built-in modules only, and needs no prompt. It imitates the exact encoder, so do not mix their
vectors. In ONNX Runtime:

```python
import numpy
import onnxruntime
from tokenizers import Tokenizer

batch = Tokenizer.from_file("{folder}/onnx/tokenizer.json").encode_batch(["A first text.", "A second text."])
inputs = {{
    "input_ids": numpy.array([text.ids for text in batch]),
    "attention_mask": numpy.array([text.attention_mask for text in batch]),
}}
(vectors,) = onnxruntime.InferenceSession("{folder}/onnx/model.onnx").run(["sentence_embedding"], inputs)
print(vectors @ vectors.T)
```

`model_int8.onnx`, in the same folder, takes about half the time on a processor. Its vectors are less exact,
and depend a little on the other texts in a batch."""


@dataclass(frozen=True)
class Card:
    name: str
    """Of a release, as `study/aspect@3`."""
    folder: str
    description: str
    judgments: int
    derived: int
    model_labelled: int
    checks: Agreement
    findings: dict[str, str]
    """What else has been measured or should be known, by heading."""
    backbone: str
    licence: str

    def exact(self, encoder: str) -> str:
        return self._text({"encoder": encoder}, ", trust_remote_code=True", EXACT_NOTES)

    def plain(self, neighbours: float, longest: int) -> str:
        facts = {
            "overlap with the exact encoder": f"{neighbours:.0%} of the 10 nearest neighbours, for documents "
            "that it was not trained on",
            "length": f"It reads a text's first {longest} tokens",
        }
        return self._text(facts, "", PLAIN_NOTES.format(folder=self.folder))

    def _text(self, own: dict[str, str], options: str, notes: str) -> str:
        low, high = self.checks.interval
        facts = {label: _as_text(finding) for label, finding in self.findings.items()} | {
            "learned from": f"{self.judgments:,} judgments"
            + (f" and {self.derived:,} derived triplets" if self.derived else "")
            + (
                f", and {self.model_labelled:,} model-labelled answers, which a language model gave"
                if self.model_labelled
                else ""
            ),
            "agreement": f"{self.checks.share:.0%} of {self.checks.count:,} checks, which the exact "
            f"encoder did not learn from (95% interval: {low:.0%} to {high:.0%})"
            if self.checks.count
            else "not measured",
        }
        if self.backbone:
            paths = map(Path, self.backbone.split(AND))
            facts["backbone"] = _as_text(AND.join(p.name if p.is_absolute() else p.as_posix() for p in paths))
            facts["the backbone's licence"] = _as_text(self.licence) or "not stated on its card"
        return TEMPLATE.format(
            name=self.name,
            folder=self.folder,
            description=_as_text(self.description),
            facts="\n".join(f"- **{label.capitalize()}:** {fact}" for label, fact in (facts | own).items()),
            options=options,
            notes=notes,
        )


def _as_text(text: str) -> str:
    """On one line, with Markdown's and HTML's marks escaped."""
    return re.sub(r"([\\`*_<>\[\]#&~])", r"\\\1", " ".join(text.split()))
