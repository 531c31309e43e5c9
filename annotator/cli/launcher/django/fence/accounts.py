"""Signing up and logging in. An invitation is for one study."""

from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from organizations.models import Organization
from projects.models import Project
from users.functions import login

from fence.calls import Call
from fence.studies import invited_to, studies_of


def stream_path(project: int) -> str:
    return f"/projects/{project}/data?labeling=1"


def sign_up(call: Call) -> HttpResponse:
    """Label Studio's own token would open every study, so it is refused, and given only to the view."""
    if not invited_to(call.request.GET.get("token", "")) and not call.request.user.is_authenticated:
        return render(call.request, "fence/withdrawn.html", status=403)
    return _joining(call, Organization.objects.first().token)


def log_in(call: Call) -> HttpResponse:
    return _joining(call, "")


def home(call: Call) -> HttpResponse:
    """Where an annotator lands from every page that is closed to them."""
    living = set(Project.objects.values_list("id", flat=True))
    streams = [
        (study.name, stream_path(projects[0]))
        for study in studies_of(call.user)
        if (projects := [key for key in study.projects if key in living])
    ]
    if len(streams) == 1:
        return redirect(streams[0][1])
    return render(call.request, "fence/home.html", {"streams": sorted(streams)})


class NewPassword(PasswordResetConfirmView):
    template_name = "fence/new_password.html"
    success_url = "/"

    def form_valid(self, form) -> HttpResponse:
        response = super().form_valid(form)
        login(self.request, self.user, backend="django.contrib.auth.backends.ModelBackend")
        return response


def _joining(call: Call, token: str) -> HttpResponse:
    request: HttpRequest = call.request
    study = request.invited_to = invited_to(request.GET.get("token", ""))
    response = call.forward({"next": request.GET.get("next") or "/", "token": token})
    if study and request.user.is_authenticated:
        study.admit(request.user)
    return response
