"""Search and rank, and correcting their hits."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from werkzeug.exceptions import BadRequest, Forbidden

from annotator.store.studies import Document, Study
from annotator.store.versions import Version
from annotator.study.explore.search import Query, neighbours, search, write_ranking
from annotator.study.explore.teaching import correct, corrections
from annotator.study.models.index import index_of
from annotator.study.records.documents import find_documents
from annotator.study.records.studies import find_aspect
from annotator.study.records.versions import head_records
from annotator.web.context import chosen_version, study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.files import download
from annotator.web.model_work import admitted, in_turn
from annotator.web.permissions import ADMINS_ONLY, is_admin

NEIGHBOURS, RANKED = 8, 30
VERDICTS = {"alike": True, "not alike": False, "undo": None}

blueprint = Blueprint("search", __name__, url_prefix="/studies/<name>")


@blueprint.route("/search", methods=["GET", "POST"])
@admitted()
def similar(name: str) -> str:
    """The form is posted, which keeps its text out of addresses and logs. Links give an id by GET."""
    study = study_named(name)
    found: dict[str, Any] = {}
    if request.method == "POST" or listed_ids("like"):
        with shown_on_page():
            version = chosen_version(study)
            _teach(study, version)
            query = _query(study, version, 0)
            found["neighbours"] = in_turn(len(query.text), neighbours, study, version, query, NEIGHBOURS)
            found |= _about(study, version, query)
            if query.weights:
                found["mix"] = in_turn(len(query.text), search, study, version, query, NEIGHBOURS)
    return render_template("study/search.html", study=study, **found)


@blueprint.route("/rank", methods=["GET", "POST"])
@admitted()
def rank(name: str) -> ResponseReturnValue:
    """Every button posts the whole form, and leads to the address of the ranking that it asks for."""
    study = study_named(name)
    found: dict[str, Any] = {}
    if request.values:
        with shown_on_page():
            version = chosen_version(study)
            if request.method == "POST":
                _teach(study, version)
                return redirect(_ranking_address())
            query = _query(study, version, 1)
            found["matches"] = in_turn(0, search, study, version, query, RANKED)
            found |= _about(study, version, query)
    return render_template("study/rank.html", study=study, **found)


@blueprint.get("/ranking.<any(csv, ris):suffix>")
@admitted()
def ranking_file(name: str, suffix: str) -> Response:
    study = study_named(name)
    version = chosen_version(study)
    write = partial(write_ranking, workspace(), study, version, _query(study, version, 1))
    return download(f"{study.name}-ranking-version-{version.number}.{suffix}", write)


@blueprint.app_template_global()
def listed_ids(field: str) -> list[str]:
    """One a line, as ids may hold commas and spaces."""
    lines = (line.strip() for value in request.values.getlist(field) for line in value.splitlines())
    return list(dict.fromkeys(filter(None, lines)))


@blueprint.app_template_global()
def listed_documents(study: Study, field: str) -> list[Document]:
    with workspace().read() as session:
        return find_documents(session, study, listed_ids(field), or_fewer=True)


def _query(study: Study, version: Version, usual_weight: float) -> Query:
    weights = {
        aspect.name: weight
        for aspect in study.aspects
        if aspect.id in head_records(version)
        and (weight := request.values.get(f"weight.{aspect.name}", usual_weight, type=float))
    }
    return Query(weights, listed_ids("like"), listed_ids("unlike"), request.form.get("text", ""))


def _about(study: Study, version: Version, query: Query) -> dict[str, Any]:
    return {
        "query": query,
        "corrections": corrections(workspace(), study, query),
        "unread": index_of(workspace(), study, version.trunk).unread,
    }


def _teach(study: Study, version: Version) -> None:
    """A button is about the query whose hits were shown, whatever has been typed into the form since."""
    if not (pressed := request.form.get("teach")):
        return
    if not is_admin():
        raise Forbidden(ADMINS_ONLY)
    verdict, aspect, key = (*pressed.split("/", 2), "", "")[:3]
    if verdict not in VERDICTS:
        raise BadRequest
    shown = Query({}, listed_ids("shown like"), text=request.form.get("shown text", ""))
    correct(
        workspace(),
        study,
        version,
        find_aspect(study, aspect),
        shown,
        key,
        VERDICTS[verdict],
        current_user.name,
    )


def _ranking_address() -> str:
    values: dict[str, Any] = {key: value for key, value in request.form.items() if key.startswith("weight.")}
    for field in ("like", "unlike"):
        values[field] = [key for key in listed_ids(field) if key != request.form.get("drop")]
    return url_for(".rank", **values)
