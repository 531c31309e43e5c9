"""Tasks that everybody gets, ahead of the queue: practice questions, and the notice that there are none.

They are not in the ledger, and their answers are not read.
"""

from collections.abc import Sequence

from annotator.labelstudio.client import Client
from annotator.labelstudio.tasks import TaskData, notice_data, question_data
from annotator.store.enums import ProjectState, Purpose
from annotator.store.operations import Project
from annotator.store.studies import Study
from annotator.study.questions.highlights import highlighted
from annotator.study.records.gold import gold_questions
from annotator.study.records.screens import Draft, Stream
from annotator.workspace import Workspace

NOTICE, PRACTICE = "notice", "practice"
EVERYBODY = 100_000
"""A task with a higher overlap than 1 is served first, and to each person once."""


def common_tasks(
    workspace: Workspace, study: Study, project: Project, streams: Sequence[Stream]
) -> dict[str, TaskData]:
    """Those that the project should have now, by key."""
    if not streams:
        return {NOTICE: notice_data(NOTICE, _why_not(study, project))}
    asked, tasks = {aspect.id for stream in streams for aspect in stream.aspects}, {}
    with workspace.read() as session:
        practice = [g for g in gold_questions(session, study) if g.is_practice and g.aspect.id in asked]
    for gold in practice:
        key, draft = f"{PRACTICE} {gold.id}", Draft(gold.document_ids, Purpose.GOLD)
        (draft,) = highlighted(workspace, study, [gold.aspect], [draft])
        solution = gold.answer, gold.reason
        tasks[key] = question_data(key, [gold.aspect], gold.documents, draft.highlights, solution)
    return tasks


def put_common_tasks(client: Client, project: Project, wanted: dict[str, TaskData]) -> None:
    """The others are blanked and retired, not deleted, as someone may have one open."""
    missing = dict(wanted)
    for task in client.tasks_with_keys(project.remote_id, f"{NOTICE}|{PRACTICE}"):
        if data := missing.pop(task.key, None):
            if (task.data, task.overlap) != (data, EVERYBODY):
                client.update_task(task.id, data=data, overlap=EVERYBODY, is_labeled=False)
        elif task.overlap:
            client.retire(task.id, data=notice_data(task.key, "This screen is no longer asked."))
    for key, data in missing.items():
        meta = {"for_everybody": True} | ({} if key == NOTICE else {"for_newcomers": True})
        client.create_task(
            project.remote_id, data=data, meta=meta, overlap=EVERYBODY, allow_skip=key != NOTICE
        )


def _why_not(study: Study, project: Project) -> str:
    if study.archived:
        return "This study has been archived. Thank you for your answers."
    if project.label_studio_id != study.label_studio_id or project.state != ProjectState.ACTIVE:
        return (
            "This study's questions have moved. Your landing link leads to them, or ask your admin for one."
        )
    return "The admin has paused this study's questions. They come back here when it goes on."
