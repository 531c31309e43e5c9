"""Search and rank."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, render_template, request

from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.explore.search import Query, neighbours, search, write_ranking
from annotator.study.models.index import index_of
from annotator.study.records.documents import find_documents
from annotator.study.records.versions import head_records
from annotator.web.context import chosen_version, study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.files import download

NEIGHBOURS, RANKED = 8, 30

blueprint = Blueprint("search", __name__, url_prefix="/studies/<name>")


@blueprint.route("/search", methods=["GET", "POST"])
def similar(name: str) -> str:
    """The form is posted, which keeps its text out of addresses and logs. Links give an id by GET."""
    study = study_named(name)
    found: dict[str, Any] = {}
    if request.method == "POST" or listed_ids("like"):
        with shown_on_page():
            version = chosen_version(study)
            query = _query(study, version, 0)
            with workspace().read() as session:
                found["examples"] = find_documents(session, study, query.like)
            found["neighbours"] = neighbours(workspace(), study, version, query, NEIGHBOURS)
            found["unread"] = index_of(workspace(), study, version.trunk).unread
            if query.weights:
                found |= {
                    "weights": query.weights,
                    "mix": search(workspace(), study, version, query, NEIGHBOURS),
                }
    return render_template("study/search.html", study=study, **found)


@blueprint.get("/rank")
def rank(name: str) -> str:
    study = study_named(name)
    found: dict[str, Any] = {}
    if request.args:
        with shown_on_page():
            version = chosen_version(study)
            found["matches"] = search(workspace(), study, version, _query(study, version, 1), RANKED)
            found["unread"] = index_of(workspace(), study, version.trunk).unread
    return render_template("study/rank.html", study=study, **found)


@blueprint.get("/ranking.<any(csv, ris):suffix>")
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


def _query(study: Study, version: Version, usual_weight: float) -> Query:
    weights = {
        aspect.name: weight
        for aspect in study.aspects
        if aspect.id in head_records(version)
        and (weight := request.values.get(f"weight.{aspect.name}", usual_weight, type=float))
    }
    return Query(weights, listed_ids("like"), listed_ids("unlike"), request.form.get("text", ""))
