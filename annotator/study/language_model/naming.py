"""Names for groups, as a language model suggests them. An admin decides whether to keep one."""

from annotator.store.language_models import LanguageModel
from annotator.store.studies import Aspect, Study
from annotator.study.explore.clusters import Clustering
from annotator.study.language_model.annotating import open_chat
from annotator.study.language_model.connection import connected_model
from annotator.study.language_model.prompts import GroupName, naming_prompt, one_line
from annotator.study.language_model.replies import Completion, EndpointError
from annotator.study.language_model.spending import cap_in_the_way, charge, settle
from annotator.study.records.groups import LONGEST_NAME
from annotator.workspace import Workspace
from trainer.errors import ConflictError, NotFoundError, ServiceError

SHOWN = 8


def suggest_name(
    workspace: Workspace, study: Study, aspect: Aspect, clustering: Clustering, number: int
) -> str:
    """From texts that are spread over the group's more typical half. It counts as one question."""
    if not (cluster := clustering.clusters.get(number)) or not cluster.members:
        raise NotFoundError(
            f"There is no group {number} with documents. It may have been merged into another."
        )
    prompt = naming_prompt(aspect, cluster.members[:: max(1, len(cluster.members) // (2 * SHOWN))][:SHOWN])
    with workspace.write(study) as session:
        if cap := cap_in_the_way(model := connected_model(session, study), prompt):
            raise ConflictError(cap)
        charge(model, prompt)
    outcome: Completion[GroupName] | EndpointError
    try:
        with open_chat(workspace, study, model) as chat:
            outcome = chat(prompt)
    except EndpointError as error:
        outcome = error
    with workspace.write(study) as session:
        if present := session.get(LanguageModel, study.id):
            settle(present, prompt, outcome)
    if isinstance(outcome, EndpointError):
        raise outcome
    if not outcome.reply:
        raise ServiceError(f"{model.name} suggested no name for group {number}. {outcome.problem}")
    return one_line(outcome.reply.name, LONGEST_NAME)
