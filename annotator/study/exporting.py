"""A release as encoders that work without Aspectwise."""

import tempfile
import zipfile
from pathlib import Path

from annotator.store.files import whole
from annotator.store.studies import Aspect, Study
from annotator.store.versions import Release
from annotator.study.models import head_of
from annotator.study.vectors import aspects_of
from annotator.study.versions import head_records
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.export.folder import write_encoder
from trainer.reporting import Report, silent

CARD = """\
---
library_name: sentence-transformers
pipeline_tag: sentence-similarity
---

# {study}/{aspect}@{release}

Texts whose vectors have a high cosine are alike in this aspect:

> {description}

Release {release} of the Aspectwise study "{study}", learned from {judgments:,} judgments on the backbone
`{backbone}`.

```python
from sentence_transformers import SentenceTransformer

model = SentenceTransformer("path/to/this/folder", trust_remote_code=True)
vectors = model.encode(["A first text.", "A second text."])
print(model.similarity(vectors, vectors))
```

It needs sentence-transformers 6 or later. The Python files here are all the code that it runs.
"""


def export_release(workspace: Workspace, study: Study, release: Release, folder: Path) -> list[Path]:
    """Write `folder/<aspect>/` for each aspect. Nothing that is already there is overwritten."""
    targets = {folder / aspect.name: aspect for aspect in aspects_of(study, release.version)}
    if taken := [target for target in targets if target.exists()]:
        raise ConflictError(f"{taken[0]} already exists. Export to another folder, or remove it first.")
    trunk = workspace.files(study).trunk(release.version.trunk.folder)
    for target, aspect in targets.items():
        with whole(target) as draft:
            write_encoder(
                trunk,
                head_of(workspace, study, release.version, aspect),
                _card(study, release, aspect),
                draft,
            )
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


def _card(study: Study, release: Release, aspect: Aspect) -> str:
    record = head_records(release.version)[aspect.id]
    wording = next(wording for wording in aspect.wordings if wording.id == record.stamp.wording_id)
    return CARD.format(
        study=study.name,
        aspect=aspect.name,
        release=release.number,
        description=" ".join(wording.description.split()),
        judgments=record.judgments,
        backbone=Path(study.backbone).name if Path(study.backbone).is_absolute() else study.backbone,
    )
