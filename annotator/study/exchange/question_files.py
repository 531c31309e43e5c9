"""Questions to be answered in a file."""

from annotator.store.enums import Channel, ScreenKind
from annotator.store.studies import Aspect, Study
from annotator.study.questions.asking import ask
from annotator.study.questions.serving import ServedQuestion, served_questions
from annotator.study.records.screens import Stream
from annotator.workspace import Workspace
from trainer.reporting import Report, silent


def questions_for_file(
    workspace: Workspace, study: Study, aspect: Aspect, count: int, report: Report = silent
) -> list[ServedQuestion]:
    """With no worker to rely on, it first reads the documents, and learns from any judgments."""
    from annotator.study.training.preparing import catch_up  # It imports torch.

    catch_up(workspace, study, report)
    offers = ask(workspace, study, Stream(ScreenKind.TRIPLET, (aspect,)), count, Channel.FILE)
    with workspace.read() as session:
        return served_questions(session, aspect, [offer.screen_id for offer in offers])
