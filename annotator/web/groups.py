"""Clusters, and the groups that an admin makes of them."""

from functools import partial

from flask import Blueprint, Response, request, session
from flask.typing import ResponseReturnValue
from flask_login import current_user

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.explore.clusters import (
    Clustering,
    clustering_of,
    keep_groups,
    merge_groups,
    write_clusters,
)
from annotator.study.records.groups import forget_groups, name_group, split_group
from annotator.web.context import chosen_aspect, chosen_version, study_named, workspace
from annotator.web.files import download
from annotator.web.returning import back
from trainer.errors import ConflictError

REMEMBERED_COUNTS = 24

blueprint = Blueprint("groups", __name__, url_prefix="/studies/<name>")


def shown_clustering(study: Study, version: Version, aspect: Aspect) -> Clustering:
    """The browser's session remembers "How many", so that the map and the download follow it."""
    clustering = clustering_of(workspace(), study, version, aspect, count := chosen_count(aspect))
    others = [entry for entry in session.get("counts", []) if entry[0] != aspect.id]
    session["counts"] = [[aspect.id, None if clustering.is_kept else count], *others][:REMEMBERED_COUNTS]
    return clustering


@blueprint.get("/clusters.csv")
def file(name: str) -> Response:
    study = study_named(name)
    version, aspect = chosen_version(study), chosen_aspect(study)
    write = partial(write_clusters, workspace(), study, version, aspect, chosen_count(aspect))
    return download(f"{study.name}-{aspect.name}-groups-version-{version.number}.csv", write)


@blueprint.post("/groups")
def save(name: str) -> ResponseReturnValue:
    """One form holds all the names and ticks, so that no button loses what was typed for another."""
    study = study_named(name)
    version, aspect = chosen_version(study), chosen_aspect(study)
    clustering = shown_clustering(study, version, aspect)
    if not clustering.is_kept and version.number != request.args.get("version", type=int):
        raise ConflictError("The model has moved on, and these are its clusters now. Nothing was kept.")
    keep_groups(workspace(), study, aspect, clustering)
    for number, cluster in clustering.clusters.items():
        if (typed := request.form.get(f"name.{number}", cluster.name)) != cluster.name:
            name_group(workspace(), study, aspect, number, typed)
    if "merge" in request.form:
        numbers = request.form.getlist("ticked", type=int)
        merge_groups(workspace(), study, aspect, clustering, numbers, current_user.name)
        return back("The groups are merged, and the model learns that they are alike.")
    if number := request.form.get("split", 0, type=int):
        split_group(workspace(), study, aspect, number, current_user.name)
        return back("The group is split again, and the model forgets the merge.")
    return back("The groups are kept. New documents will fall into them.")


@blueprint.post("/groups/forget")
def forget(name: str) -> ResponseReturnValue:
    study = study_named(name)
    forget_groups(workspace(), study, chosen_aspect(study))
    return back("The groups are discarded. These are the live version's own clusters.")


def chosen_count(aspect: Aspect) -> int | None:
    if "count" in request.args:
        return request.args.get("count", type=int)
    return dict(session.get("counts", [])).get(aspect.id)
