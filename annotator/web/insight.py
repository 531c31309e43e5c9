"""What a model has learned."""

from collections.abc import Callable
from typing import Any, NamedTuple

from flask import Blueprint, render_template, request

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.explore import highlighting
from annotator.study.explore.cross_aspect import cross_aspect
from annotator.study.explore.maps import map_by_column, map_by_group
from annotator.study.explore.review import disagreements
from annotator.study.explore.samples import EmbeddedSample, embedded_sample
from annotator.study.records.documents import count_documents
from annotator.web.context import chosen_aspect, chosen_version, page_span, study_named, workspace
from annotator.web.errors import shown_on_page
from annotator.web.groups import chosen_count, shown_clustering

blueprint = Blueprint("insight", __name__, url_prefix="/studies/<name>")


class Shown(NamedTuple):
    """What a page on the sample is about. It is looked up once, so that a refit cannot mix two versions."""

    study: Study
    version: Version
    aspect: Aspect
    embedded: EmbeddedSample


@blueprint.get("/clusters")
def clusters(name: str) -> str:
    def show(shown: Shown) -> dict[str, Any]:
        return {"clustering": shown_clustering(*shown[:3]), "count": chosen_count(shown.aspect)}

    return _sample_page("clusters", name, show)


@blueprint.get("/highlights")
def highlights(name: str) -> str:
    def show(shown: Shown) -> dict[str, Any]:
        model, sample = (workspace(), shown.study, shown.version, shown.aspect), shown.embedded.sample
        start, count = page_span()
        return {
            "telling_words": highlighting.telling_words(shown.embedded),
            # A trunk that gates words would have to read the whole sample again, which takes seconds.
            "gated_words": highlighting.top_gated_words(*model, sample)
            if len(sample.features.sentences)
            else [],
            "highlighted": highlighting.highlights(*model, sample.documents[start : start + count]),
        }

    return _sample_page("highlights", name, show)


@blueprint.get("/map")
def document_map(name: str) -> str:
    def show(shown: Shown) -> dict[str, Any]:
        if column := request.args.get("column"):
            return {"map": map_by_column(shown.embedded, column)}
        return {"map": map_by_group(shown_clustering(*shown[:3]))}

    return _sample_page("map", name, show)


@blueprint.get("/cross-aspect")
def matrix(name: str) -> str:
    study, found = study_named(name), None
    if study.live_version:
        found = cross_aspect(workspace(), study, chosen_version(study))
    return render_template("study/cross_aspect.html", study=study, matrix=found)


@blueprint.get("/disagreements")
def disputed(name: str) -> str:
    study = study_named(name)
    aspect = chosen_aspect(study)
    judgments = disagreements(workspace(), study, [aspect], None, *page_span())
    return render_template("study/disagreements.html", study=study, aspect=aspect, judgments=judgments)


def _sample_page(page: str, name: str, show: Callable[[Shown], dict[str, Any]]) -> str:
    """A page on one aspect's view of the sample. `show` gives what its template needs besides."""
    study = study_named(name)
    aspect = chosen_aspect(study)
    found: dict[str, Any] = {}
    if study.live_version:
        with shown_on_page(), workspace().read() as session:
            version = chosen_version(study)
            embedded = embedded_sample(workspace(), study, version, aspect)
            found = {"version": version, "sample": embedded.sample, "total": count_documents(session, study)}
            found |= show(Shown(study, version, aspect, embedded))
    return render_template(f"study/{page}.html", study=study, aspect=aspect, **found)
