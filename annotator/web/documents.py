"""Looking through a study's documents, and removing one."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.study.records.browsing import browse
from annotator.study.records.documents import count_documents, find_documents, remove_document
from annotator.web.context import page_span, study_named, workspace

blueprint = Blueprint("documents", __name__, url_prefix="/studies/<name>")


@blueprint.get("/documents")
def index(name: str) -> str:
    study = study_named(name)
    with workspace().read() as session:
        total = count_documents(session, study)
    documents = browse(workspace(), study, request.args.get("words", ""), *page_span())
    return render_template("study/documents.html", study=study, total=total, documents=documents)


@blueprint.get("/document")
def show(name: str) -> str:
    """The id is in the query, as it may hold slashes."""
    study = study_named(name)
    with workspace().read() as session:
        (document,) = find_documents(session, study, [request.args.get("id", "")])
    return render_template("study/document.html", study=study, document=document)


@blueprint.post("/document/remove")
def remove(name: str) -> ResponseReturnValue:
    remove_document(workspace(), study_named(name), request.args.get("id", ""))
    flash("The document is removed.", "done")
    return redirect(url_for(".index"))
