"""What a view works on."""

from flask import current_app, request

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.records.studies import find_aspect, find_study
from annotator.study.records.versions import kept_version, require_live_version
from annotator.workspace import Workspace

PAGE_SIZE = 20
LAST_START = 10**7


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def study_named(name: str) -> Study:
    return find_study(workspace(), name)


def chosen_aspect(study: Study) -> Aspect:
    return find_aspect(study, request.args.get("aspect") or study.aspects[0].name)


def chosen_version(study: Study) -> Version:
    """The live one. A page's own links name the one that it shows, and get that until it is pruned."""
    with workspace().read() as session:
        named = kept_version(session, study, request.args.get("version", 0, type=int))
    return named or require_live_version(workspace(), study)


def page_span() -> tuple[int, int]:
    """Where a long list starts, and how much of it to fetch: one more than fits, to see if it goes on."""
    return page_start(), PAGE_SIZE + 1


def page_start() -> int:
    return min(max(0, request.args.get("start", 0, type=int)), LAST_START)
