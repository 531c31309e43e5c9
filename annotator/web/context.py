"""What a view works on."""

from flask import current_app

from annotator.store.studies import Study
from annotator.study.studies import find_study
from annotator.workspace import Workspace


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def study_named(name: str) -> Study:
    return find_study(workspace(), name)
