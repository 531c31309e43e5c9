"""A release as encoders that work without Aspectwise."""

import tempfile
import zipfile
from pathlib import Path

from annotator.store.files import whole
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Release
from annotator.study.head_evidence import learned_from
from annotator.study.models import head_of
from annotator.study.vectors import aspects_of
from annotator.study.versions import head_records
from annotator.workspace import Workspace
from trainer.encoders import DEFAULT_ENCODER
from trainer.errors import ConflictError
from trainer.export.folder import write_encoder
from trainer.inference.joining import JOINED
from trainer.reporting import Report, silent

CARD = """\
---
library_name: sentence-transformers
pipeline_tag: sentence-similarity
---

# {study}/{aspect}@{release}

Texts whose vectors have a high cosine are alike in this aspect:

> {description}

Release {release} of the Aspectwise study "{study}", learned from {evidence} {model}.

```python
from sentence_transformers import SentenceTransformer

model = SentenceTransformer("path/to/this/folder", trust_remote_code=True)
vectors = model.encode(["A first text.", "A second text."])
print(model.similarity(vectors, vectors))
```

It needs sentence-transformers 6 or later. The Python files here are all the code that it runs.
"""


def export_release(
    workspace: Workspace, study: Study, release: Release, folder: Path, join: bool = False
) -> list[Path]:
    """Write `folder/<aspect>/` for each aspect, and with `join` one more for their concatenation.

    Nothing that is already there is overwritten.
    """
    known = aspects_of(study, release.version)
    targets = {folder / aspect.name: [aspect] for aspect in known} | (
        {folder / JOINED: known} if join else {}
    )
    if taken := [target for target in targets if target.exists()]:
        raise ConflictError(f"{taken[0]} already exists. Export to another folder, or remove it first.")
    trunk = workspace.files(study).trunk(release.version.trunk.folder)
    for target, aspects in targets.items():
        heads = [head_of(workspace, study, release.version, aspect) for aspect in aspects]
        with whole(target) as draft:
            write_encoder(trunk, heads, _card(workspace, study, release, target.name, aspects), draft)
    return list(targets)


def pack_release(workspace: Workspace, study: Study, release: Release, report: Report = silent) -> Path:
    """The same folders as one zip file, kept for download."""
    path = workspace.files(study).download(release.number)
    if not path.exists():
        with whole(path) as draft, tempfile.TemporaryDirectory(dir=draft.parent) as scratch:
            export_release(workspace, study, release, Path(scratch))
            files = sorted(filter(Path.is_file, Path(scratch).rglob("*")))
            with zipfile.ZipFile(draft, "w") as archive:
                for number, file in enumerate(files):
                    report(number / len(files), "Packing the encoders")
                    archive.write(file, file.relative_to(scratch))
    return path


def _card(workspace: Workspace, study: Study, release: Release, name: str, aspects: list[Aspect]) -> str:
    records, encoder = head_records(release.version), release.version.trunk.encoder
    wordings = {wording.id: wording for aspect in aspects for wording in aspect.wordings}
    descriptions = (wordings[records[aspect.id].stamp.wording_id].description for aspect in aspects)
    with workspace.read() as session:
        judgments, derived = learned_from(session, {aspect.id: records[aspect.id] for aspect in aspects})
    backbone = Path(study.backbone).name if Path(study.backbone).is_absolute() else study.backbone
    return CARD.format(
        study=study.name,
        aspect=name,
        release=release.number,
        description="; ".join(" ".join(description.split()) for description in descriptions),
        evidence=f"{judgments:,} judgments" + (f" and {derived:,} derived triplets" if derived else ""),
        model=f"on the backbone\n`{backbone}`"
        if encoder == DEFAULT_ENCODER
        else f"by the encoder\n`{encoder}`",
    )
