"""Label Studio's routes, and ours. The fence keeps the API here for the owner, whose token Aspectwise has."""

from datetime import timedelta
from pathlib import Path

from core.urls import urlpatterns as label_studio_patterns
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.timezone import now
from django.views.static import serve
from rest_framework.decorators import api_view, permission_classes
from rest_framework.exceptions import NotFound
from rest_framework.permissions import IsAuthenticated
from tasks.models import TaskLock
from users.models import User

from fence.accounts import NewPassword
from fence.studies import Study, publish, study_with_key

LONGEST_ABSENCE = timedelta(days=30)
"""For how long a question that was left open is still waited for."""


def _api(*methods: str):
    return lambda view: api_view(methods)(permission_classes([IsAuthenticated])(view))


@_api("GET")
def presence(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"fence": True})


@_api("PUT")
def study(request: HttpRequest, key: str) -> HttpResponse:
    publish(Study(key, **request.data))
    return JsonResponse({})


@_api("GET", "PUT")
def access(request: HttpRequest, key: str) -> HttpResponse:
    """For each account that has joined the study, whether it still may answer."""
    found = _study(key)
    if request.method == "PUT":
        found.set_access(_account(found, request.data["email"]), request.data["allowed"])
    groups = [(found.members, True), (found.ended, False)]
    return JsonResponse({user.email: allowed for group, allowed in groups for user in group.user_set.all()})


@_api("POST")
def password_link(request: HttpRequest, key: str) -> HttpResponse:
    user = _account(_study(key), request.data["email"])
    parts = urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)
    return JsonResponse({"path": reverse("fence-password", args=parts)})


@_api("GET")
def held_tasks(request: HttpRequest, project: int) -> HttpResponse:
    """Those that someone may still have open."""
    locks = TaskLock.objects.filter(task__project=project, expire_at__gt=now() - LONGEST_ABSENCE)
    return JsonResponse({"tasks": list(locks.values_list("task_id", flat=True))})


def _study(key: str) -> Study:
    if not (found := study_with_key(key)):
        raise NotFound
    return found


def _account(study: Study, email: str) -> User:
    joined = User.objects.filter(groups__in=[study.members, study.ended], organization=None)
    return get_object_or_404(joined.distinct(), email=email)


urlpatterns = [
    path("aspectwise/", presence),
    path("aspectwise/studies/<slug:key>/", study),
    path("aspectwise/studies/<slug:key>/access/", access),
    path("aspectwise/studies/<slug:key>/password-link/", password_link),
    path("aspectwise/projects/<int:project>/held-tasks/", held_tasks),
    path("aspectwise/password/<uidb64>/<token>/", NewPassword.as_view(), name="fence-password"),
    path(
        "aspectwise/assets/<path:path>",
        serve,
        {"document_root": Path(__file__).with_name("assets")},
        name="fence-asset",
    ),
    *label_studio_patterns,
]
