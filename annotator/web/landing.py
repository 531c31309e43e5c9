"""The annotators' one page. Its link is all that they need; their accounts are in Label Studio."""

from flask import Blueprint, render_template

from annotator.labelstudio.links import annotator_links
from annotator.study.progress.landing import open_landing
from annotator.web.context import workspace

blueprint = Blueprint("landing", __name__)


@blueprint.get("/annotate/<int:study_id>/<token>")
def show(study_id: int, token: str) -> str:
    landing = open_landing(workspace(), study_id, token)
    links = {link.aspect: link for link in annotator_links(workspace(), landing.study)}
    return render_template("landing.html", landing=landing, links=links)
