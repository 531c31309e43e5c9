"""How a study's model and the baselines do on judgments and documents that they did not learn from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from numpy.typing import NDArray

from annotator.store.studies import Aspect, Study
from annotator.store.versions import Version
from annotator.study.evaluation.compared_models import ComparedModel, baseline, live_model, untrained_backbone
from annotator.study.evaluation.evaluation_sets import FOLDS, EvaluationSet, make_evaluation_set
from annotator.study.models.vectors import with_joined
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.evaluation.agreement import model_agreement
from trainer.evaluation.progress import Agreement
from trainer.evaluation.retrieval import class_retrieval, cross_auc, decorrelated_cross_auc
from trainer.inference.joining import JOINED
from trainer.reporting import Report, silent


@dataclass(frozen=True)
class Score:
    """One model's vectors of one aspect. The joined ones are scored on all aspects' judgments."""

    aspect: str
    model: str
    checks: Agreement
    """On checks, which no model learned from."""
    cross_validated: Agreement | None
    """On people's other judgments, each predicted without it. Chosen questions are harder than checks."""
    documents: int = 0
    """How many unseen ones the AUCs rest on."""
    auc: dict[str, float] = field(default_factory=dict)
    """By the aspect whose labels are retrieved: a row of the cross-AUC matrix."""
    decorrelated: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Likewise, where the two aspects' labels differ: with these vectors, and with that aspect's own."""
    map: float | None = None
    precision_at_10: float | None = None
    """Both are by the aspect's own labels, where it has some."""


def evaluate(
    workspace: Workspace,
    study: Study,
    version: Version,
    report: Report = silent,
    baselines: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    join: bool = False,
) -> list[Score]:
    """`labels` gives a column for some of the aspects' names. The scores come aspect by aspect."""
    evaluation_set = make_evaluation_set(workspace, study, aspects_of(study, version), labels or {})
    models = [
        live_model(workspace, study, version, evaluation_set),
        untrained_backbone(workspace, study, evaluation_set),
    ]
    models += [baseline(workspace, study, name, evaluation_set) for name in baselines]
    scores: list[Score] = []
    for number, model in enumerate(models):
        report(number / len(models), f"Evaluating {model.name}")
        scores += _scores(model, evaluation_set, join)
    order = [*(aspect.name for aspect in evaluation_set.judgments), JOINED]
    return sorted(scores, key=lambda score: order.index(score.aspect))


def _scores(model: ComparedModel, evaluation_set: EvaluationSet, join: bool) -> Iterator[Score]:
    def vectors(fold: int | None) -> dict[str, NDArray]:
        found = model.vectors(fold)
        return with_joined(found) if join and len(found) == len(evaluation_set.judgments) else found

    def aspects(name: str) -> list[Aspect]:
        return [aspect for aspect in evaluation_set.judgments if name in (aspect.name, JOINED)]

    final = vectors(None)
    folded: dict[str, Agreement] = defaultdict(Agreement)
    folds: Sequence[int | None] = [None] if model.learning == "none" else range(FOLDS)
    for fold in folds:
        if model.learning != "fixed" and any(
            len(evaluation_set.held_out(a, fold)) for a in evaluation_set.judgments
        ):
            for name, found in (final if fold is None else vectors(fold)).items():
                for aspect in aspects(name):
                    folded[name] += model_agreement(found, evaluation_set.held_out(aspect, fold))

    unseen = {name: found[evaluation_set.unseen] for name, found in final.items()}
    aucs, decorrelated = (
        cross_auc(unseen, evaluation_set.classes),
        decorrelated_cross_auc(unseen, evaluation_set.classes),
    )
    for name, found in final.items():
        checks = sum(
            (model_agreement(found, evaluation_set.judgments[a].checks) for a in aspects(name)), Agreement()
        )
        validated = None if model.learning == "fixed" else folded[name]
        score = Score(
            name, model.name, checks, validated, len(evaluation_set.unseen), aucs[name], decorrelated[name]
        )
        if classes := evaluation_set.classes.get(name):
            own = class_retrieval(unseen[name], classes)
            score = replace(score, map=own.map, precision_at_10=own.precision_at_10)
        yield score
