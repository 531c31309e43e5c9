"""Two versions side by side, scored on the same checks."""

from dataclasses import dataclass

from annotator.store.studies import Study
from annotator.store.versions import Version
from annotator.study.models.checks import Pair, SharedChecks, shared_checks
from annotator.study.models.loading import pool_documents
from annotator.study.records.versions import head_records
from annotator.workspace import Workspace
from trainer.errors import ConflictError
from trainer.evaluation.agreement import agrees, is_clearly_worse
from trainer.evaluation.progress import Agreement
from trainer.exploration.overlap import overlap


@dataclass(frozen=True)
class Comparison:
    """One aspect. Its lists hold a value for each of the two versions."""

    aspect: str
    judgments: list[int]
    checks: list[Agreement]
    overlap: float
    better: int | None
    """The number of the version that the checks show to be better, if they do."""


def unread_versions(workspace: Workspace, study: Study, versions: Pair) -> list[Version]:
    """A backup holds no features, and only the live trunk makes its own again unasked."""
    return [version for version in versions if len(pool_documents(workspace, study, version.trunk).ids) < 3]


def compare_versions(workspace: Workspace, study: Study, versions: Pair) -> list[Comparison]:
    """For each aspect that both have."""
    if unread := unread_versions(workspace, study, versions):
        raise ConflictError(
            f"Version {unread[0].number} has to read the documents before it can be compared."
        )
    return [_compare(versions, shared) for shared in shared_checks(workspace, study, versions)]


def _compare(versions: Pair, shared: SharedChecks) -> Comparison:
    aspect, vectors = shared.aspect, shared.vectors
    first, second = (agrees(found, shared.checks) for found in vectors)
    beats = {versions[0].number: is_clearly_worse(second, first)}
    beats[versions[1].number] = is_clearly_worse(first, second)
    return Comparison(
        aspect.name,
        [head_records(version)[aspect.id].judgments for version in versions],
        [Agreement(int(agreed.sum()), len(agreed)) for agreed in (first, second)],
        overlap(*vectors),
        next((number for number, won in beats.items() if won), None),
    )
