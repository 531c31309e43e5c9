"""Files on their way from and to the browser."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from flask import Response, request, send_file

from annotator.installation.uploads import SentFile
from annotator.store.studies import Aspect, Study
from annotator.study.exchange.backups import back_up
from annotator.study.exchange.judgment_export import export_triplets
from annotator.study.exchange.release_files import RELEASE_FILES, packed_file
from annotator.web.context import workspace
from annotator.web.permissions import is_admin

MOST_UPLOAD_BYTES = 10**9
MOST_FOLDER_FILES = 20_000
RELEASE_FILE_ROUTE = (
    f"releases/<int(max=2147483647):number>/<any({', '.join(map(repr, RELEASE_FILES))}):file>"
)


def allow_upload() -> None:
    if request.mimetype == "multipart/form-data" and is_admin():
        request.max_content_length, request.max_form_parts = MOST_UPLOAD_BYTES, MOST_FOLDER_FILES


def sent_files() -> list[SentFile]:
    """Those of the form's file field, or else of its folder field."""
    file, folder = (
        [(f.filename, f.stream) for f in request.files.getlist(n) if f.filename] for n in ("file", "folder")
    )
    return file or folder


def download(name: str, write: Callable[[Path], object]) -> Response:
    """`write` chooses a format by the suffix. The file is unlinked once open, so no copy is left behind."""
    with tempfile.TemporaryDirectory(prefix=".download-", dir=workspace().settings.home) as scratch:
        path = Path(scratch, f"download{Path(name).suffix}")
        write(path)
        return send_file(path, as_attachment=True, download_name=name, conditional=False, etag=False)


def send_release_file(study: Study, number: int, file: str) -> Response:
    path = packed_file(workspace(), study, number, file)
    return send_file(path, as_attachment=True, download_name=f"{study.name}-{path.name}")


def send_backup(study: Study) -> Response:
    incomplete = request.args.get("incomplete") == "true"
    name = f"{study.name}-{'incomplete-' * incomplete}backup.zip"
    return download(name, partial(back_up, workspace(), study, incomplete=incomplete))


def send_triplets(study: Study, aspect: Aspect) -> Response:
    return download(
        f"{study.name}-{aspect.name}-triplets.jsonl", partial(export_triplets, workspace(), aspect)
    )
