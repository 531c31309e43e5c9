"""From an uploaded file to a new study, or to more documents in one."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.corpus import write_rows
from annotator.corpus.dialect import SEPARATORS, Dialect
from annotator.corpus.layout import NO_COLUMN
from annotator.installation.uploads import (
    ColumnChoice,
    find_upload,
    header_choices,
    one_import,
    preview,
    sample_corpus,
    store_corpus_upload,
)
from annotator.study.records.documents import add_documents
from annotator.study.records.studies import MOST_ASPECTS, NewAspect, create_study
from annotator.web.aspects import tried_description, typed_aspects
from annotator.web.context import study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.files import download, sent_files
from trainer.encoders.backbones import locate_backbone

blueprint = Blueprint("starting", __name__)


def once(view: Callable[[str], ResponseReturnValue]) -> Callable[[str], ResponseReturnValue]:
    """A double click sends a form twice, and the browser shows only the second reply."""

    @wraps(view)
    def guarded(key: str) -> ResponseReturnValue:
        if request.method != "POST":
            return view(key)
        with one_import(workspace(), key) as study:
            if not study:
                return view(key)
        flash("The file has been imported into this study.", "done")
        return redirect(url_for("studies.show", name=study))

    return guarded


@blueprint.route("/new", methods=["GET", "POST"])
def upload() -> ResponseReturnValue:
    """Here and in `columns`, a `study` in the query means that the documents are to join that one."""
    if request.method == "POST":
        with shown_on_page():
            stored = store_corpus_upload(workspace(), sent_files())
            return redirect(url_for(".columns", key=stored.key, study=request.args.get("study")))
    return render_template("start/upload.html")


@blueprint.route("/uploads/<key>", methods=["GET", "POST"])
@once
def columns(key: str) -> str:
    stored = find_upload(workspace(), key)
    if request.method == "POST":
        with shown_on_page():
            study = study_named(request.args.get("study", ""))
            addition = add_documents(workspace(), study, stored.read(_columns()))
            stored.discard(study.name)
            return render_template("start/added.html", target=study.name, addition=addition)
    found = preview(stored, _columns())
    return render_template(
        "start/columns.html",
        upload=stored,
        preview=found,
        chosen=_columns().among(found.columns),
        no_column=NO_COLUMN,
        rows=header_choices(stored) if found.dialect else {},
        separators=SEPARATORS,
    )


@blueprint.get("/uploads/<key>/skipped.csv")
def skipped(key: str) -> Response:
    rows = map(asdict, sample_corpus(find_upload(workspace(), key), _columns()).skipped)
    return download("skipped.csv", lambda path: write_rows(path, ["row", "id", "reason"], rows))


@blueprint.route("/uploads/<key>/aspects", methods=["GET", "POST"])
@once
def describe(key: str) -> ResponseReturnValue:
    stored, aspects = find_upload(workspace(), key), typed_aspects()
    if request.method == "POST":
        with shown_on_page():
            name, backbone = request.form.get("study", "").strip(), request.form.get("backbone", "").strip()
            study, addition = create_study(workspace(), name, stored.read(_columns()), aspects, backbone)
            stored.discard(study.name)
            left_out = f"; {len(addition.skipped):,} left out" if addition.skipped else ""
            flash(f"Started with {addition.added:,} documents{left_out}. Next, invite annotators.", "done")
            return redirect(url_for("studies.show", name=study.name))
    return render_template(
        "start/aspects.html",
        aspects=aspects or [NewAspect("", "")],
        most=MOST_ASPECTS,
        backbone=workspace().settings.backbone,
    )


@blueprint.post("/uploads/<key>/try")
def try_out(key: str) -> str:
    def sample() -> tuple[str, list[str]]:
        documents = sample_corpus(find_upload(workspace(), key), _columns()).documents
        backbone = request.form.get("backbone", "").strip()
        located = locate_backbone(backbone) if backbone else workspace().settings.backbone
        return located, [document.full_text for document in documents]

    return tried_description(sample)


def _columns() -> ColumnChoice:
    query = request.args
    dialect = Dialect.named(query.get("header", type=int), query.get("separator"))
    return ColumnChoice(tuple(query.getlist("text")), query.get("id"), query.get("title"), dialect)
