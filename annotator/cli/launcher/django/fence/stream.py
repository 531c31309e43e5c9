"""All that an annotator's account may do: the label stream of their studies, and their own answers."""

from collections.abc import Callable
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from projects.functions.next_task import get_next_task
from projects.models import Project
from tasks.api import AnnotationAPI
from tasks.models import Annotation, Task
from tasks.serializers import AnnotationSerializer

from fence.accounts import stream_path
from fence.calls import Call, Refused
from fence.studies import studies_of

PROJECT_FIELDS = (
    *("id", "title", "label_config", "expert_instruction", "show_skip_button", "enable_empty_annotation"),
    *("show_collab_predictions", "color", "is_published"),
)
ANSWER_FIELDS = ("result", "lead_time", "was_cancelled")
"""The others could put an answer under another name, or on another task."""
TAB = {"id": 1, "data": {"title": "Questions", "type": "list", "target": "tasks"}}


def page(call: Call) -> HttpResponse:
    project = _project(call, call.kwargs["pk"])
    if call.request.GET.get("labeling") != "1":
        return redirect(stream_path(project.id))
    return render(call.request, "fence/stream.html", {"project": project})


def project_details(call: Call) -> HttpResponse:
    project = _project(call, call.kwargs.get("pk"))
    # The editor opens only if these say that there are tasks. Their true numbers are not its business.
    counts = dict.fromkeys(["task_number", "task_count", "queue_total"], 1)
    details = {name: getattr(project, name) for name in PROJECT_FIELDS}
    return JsonResponse(details | counts | {"config_has_control_tags": True})


def next_task(call: Call) -> HttpResponse:
    """From the whole queue, whatever filters were sent, but for tasks that are meant for someone else."""
    if call.request.method == "POST" and call.request.GET.get("id") != "next_task":
        raise Refused
    project = _project(call, call.kwargs.get("pk"))
    tasks = project.tasks.filter(Q(meta__only_for__isnull=True) | Q(meta__only_for=call.user.email))
    if _has_begun(call, project):
        tasks = tasks.filter(meta__for_newcomers__isnull=True)
    task, _ = get_next_task(call.user, tasks, project, False)
    if not task:
        return JsonResponse({"detail": "There is no question for you now."}, status=404)
    return JsonResponse(_shown(task, []))


def task_details(call: Call) -> HttpResponse:
    task = _served_task(call)
    return JsonResponse(_shown(task, task.annotations.filter(completed_by=call.user)))


def history(call: Call) -> HttpResponse:
    _project(call, call.kwargs["pk"])
    return call.forward()


def columns(call: Call) -> HttpResponse:
    """The names of a task's fields."""
    return call.forward({"project": _project(call, None).id})


def own_answers(call: Call) -> HttpResponse:
    own = _served_task(call).annotations.filter(completed_by=call.user, was_cancelled=False)
    return JsonResponse(AnnotationSerializer(own, many=True).data, safe=False)


def add_answer(call: Call) -> HttpResponse:
    _served_task(call)
    body = call.sent(ANSWER_FIELDS)
    call.replace_body(
        body | {"was_cancelled": True} if call.request.GET.get("was_cancelled") == "1" else body
    )
    return call.forward()


def change_answer(call: Call) -> HttpResponse:
    """A choice undoes a skip, which Label Studio would keep."""
    _own_answer(call)
    body = call.sent(ANSWER_FIELDS)
    call.replace_body(({"was_cancelled": False} if body.get("result") else {}) | body)
    return call.forward()


def read_or_delete_answer(call: Call) -> HttpResponse:
    _own_answer(call)
    return call.forward()


def cancel_skip(call: Call) -> HttpResponse:
    """Label Studio would turn it into a draft, and annotators have none. So it is deleted."""
    _own_answer(call)
    call.request.method = "DELETE"
    AnnotationAPI.as_view()(call.request, **call.kwargs)
    return JsonResponse({})


def whoami(call: Call) -> HttpResponse:
    return JsonResponse(_person(call))


def members(call: Call) -> HttpResponse:
    return JsonResponse([_person(call)], safe=False)


def _nothing(empty: object) -> Callable[[Call], HttpResponse]:
    """For what the editor asks for and can do without. Label Studio's own view is never run."""
    return lambda call: JsonResponse(empty, safe=False)


ROUTES: dict[tuple[str, str], Callable[[Call], HttpResponse]] = {
    ("GET", "data_manager:project-data"): page,
    ("GET", "projects:api:project-detail"): project_details,
    ("GET", "data_manager:dm-project"): project_details,
    ("GET", "projects:api:project-next"): next_task,
    ("POST", "data_manager:dm-actions"): next_task,
    ("GET", "projects:api:label-stream-history"): history,
    ("GET", "tasks:api:task-detail"): task_details,
    ("GET", "tasks:api:task-annotations"): own_answers,
    ("POST", "tasks:api:task-annotations"): add_answer,
    ("GET", "tasks:api-annotations:annotation-detail"): read_or_delete_answer,
    ("DELETE", "tasks:api-annotations:annotation-detail"): read_or_delete_answer,
    ("PATCH", "tasks:api-annotations:annotation-detail"): change_answer,
    ("POST", "tasks:api-annotations:annotation-convert-to-draft"): cancel_skip,
    ("GET", "current-user-whoami"): whoami,
    ("GET", "user-list"): members,
    ("GET", "data_manager:dm-columns"): columns,
    ("GET", "data_manager:dm-actions"): _nothing([]),
    ("GET", "data_manager:api:view-list"): _nothing([TAB]),
    ("GET", "data_manager:api:view-detail"): _nothing(TAB),
    ("PATCH", "data_manager:api:view-detail"): _nothing(TAB),
    ("GET", "tasks:api:task-list"): _nothing({"tasks": [], "total": 0}),
    ("GET", "ml:api:ml-list"): _nothing([]),
    ("GET", "labels_manager:api-labels:label_link-list"): _nothing({"results": []}),
    ("POST", "tasks:api:task-drafts"): _nothing({}),
    ("POST", "tasks:api:task-annotations-drafts"): _nothing({}),
}


def _projects(call: Call) -> QuerySet:
    return Project.objects.filter(id__in=[key for study in studies_of(call.user) for key in study.projects])


def _one(rows: QuerySet, key: object) -> Any:
    if not (str(key).isdecimal() and (found := rows.filter(id=int(str(key)[:20])).first())):
        raise Refused
    return found


def _project(call: Call, key: int | None) -> Project:
    return _one(_projects(call), key or call.request.GET.get("project"))


def _own_answer(call: Call) -> Annotation:
    return _one(call.user.annotations.filter(project__in=_projects(call)), call.kwargs["pk"])


def _served_task(call: Call) -> Task:
    """One that the stream has shown them. Otherwise counting through the ids would list the tasks."""
    task = _one(Task.objects.filter(project__in=_projects(call)), call.kwargs["pk"])
    histories = call.user.histories.filter(project=task.project_id)
    seen = {entry["taskId"] for history in histories for entry in history.data}
    if task.id not in seen and not task.annotations.filter(completed_by=call.user).exists():
        raise Refused
    return task


def _has_begun(call: Call, project: Project) -> bool:
    """Whether they have answered a real question here."""
    return call.user.annotations.filter(project=project, task__meta__for_everybody__isnull=True).exists()


def _shown(task: Task, annotations: QuerySet | list) -> dict[str, Any]:
    return {
        "id": task.id,
        "project": task.project_id,
        "data": task.data,
        "annotations": AnnotationSerializer(annotations, many=True).data,
        "predictions": [],
        "drafts": [],
        "allow_postpone": False,
    }


def _person(call: Call) -> dict[str, Any]:
    user = call.user
    names = {name: getattr(user, name) for name in ("id", "email", "username", "first_name", "last_name")}
    return names | {"initials": user.get_initials(), "avatar": None, "last_activity": "", "permissions": []}
