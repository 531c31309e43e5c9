"""Starting, watching and ending studies."""

from pydantic import BaseModel, Field, RootModel

from annotator.installation.study_problems import CheckedStatus, checked_status
from annotator.study.records import studies
from annotator.web.api.documents import Added, Documents
from annotator.web.api.operations import Body, Text, operation
from annotator.web.context import study_named, workspace
from trainer.hyperparameters import VECTOR_WIDTH
from trainer.widths import NARROWEST, WIDEST


class Aspect(Body):
    name: Text
    description: Text
    guidelines: Text = ""


class NewStudy(Documents):
    name: Text
    aspects: list[Aspect] = Field(min_length=1, max_length=studies.MOST_ASPECTS)
    backbone: Text | None = None
    screen: Text | None = None
    width: int = Field(VECTOR_WIDTH, ge=NARROWEST, le=WIDEST)


class Status(RootModel[CheckedStatus]):
    pass


class Studies(BaseModel):
    studies: list[CheckedStatus]


@operation("GET studies", Studies)
def list_studies() -> Studies:
    """Where every study stands."""
    return Studies(
        studies=[checked_status(workspace(), study) for study in studies.list_studies(workspace())]
    )


@operation("POST studies", Added, status=201)
def create_study(json: NewStudy) -> tuple[Added, int]:
    """Start a study. Questions flow at once, and a worker reads the documents."""
    aspects = [studies.NewAspect(**aspect.model_dump()) for aspect in json.aspects]
    _, addition = studies.create_study(
        workspace(), json.name, json.corpus(), aspects, json.backbone, json.screen, width=json.width
    )
    return Added(addition), 201


@operation("GET studies/<name>", Status)
def show_study(name: str) -> Status:
    """Judgments, agreement, advice and annotators."""
    return Status(checked_status(workspace(), study_named(name)))


@operation("DELETE studies/<name>", None, status=204)
def delete_study(name: str) -> tuple[str, int]:
    """Erase a study, with its judgments and releases."""
    studies.delete_study(workspace(), study_named(name))
    return "", 204
