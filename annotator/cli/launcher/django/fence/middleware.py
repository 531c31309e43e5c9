"""The fence: the owner may do anything, and everybody else only what is listed here."""

import os
from collections.abc import Callable

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from organizations.models import Organization
from rest_framework.authentication import TokenAuthentication
from rest_framework.authtoken.models import Token
from rest_framework.exceptions import AuthenticationFailed
from users.models import User

from fence import accounts, stream
from fence.calls import Call, Refused

FILES = ("static/", "react-app/", "favicon.ico", "sw.js", "sw-fallback.js")
"""Paths to Label Studio's scripts, styles and pictures."""
PUBLIC = {"health", "version", "logout", "jwt_auth:token_refresh", "fence-asset", "fence-password"}
GUARDED: dict[str, Callable[[Call], HttpResponse]] = {
    "user-signup": accounts.sign_up,
    "user-login": accounts.log_in,
}
"""Like `PUBLIC` and `stream.ROUTES`, by the full names of Label Studio's routes."""


class Fence:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self._has_started = False

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not self._has_started:  # Its tables may not exist before the first request.
            _give_owner_our_token()
            self._has_started = True
        return self.get_response(request)

    def process_view(
        self, request: HttpRequest, view: Callable, _: tuple, kwargs: dict
    ) -> HttpResponse | None:
        """None lets the request through as it is."""
        route, is_unnamed = request.resolver_match.view_name, not request.resolver_match.url_name
        if route in PUBLIC or (is_unnamed and request.path_info[1:].startswith(FILES)):
            return None
        try:
            call = Call(request, _user_of(request), view, kwargs)
        except AuthenticationFailed as error:
            return JsonResponse({"detail": str(error.detail)}, status=401)
        if route in GUARDED:
            return GUARDED[route](call)
        is_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
        if not call.user.is_authenticated:
            if is_page:
                return redirect_to_login(request.get_full_path())
            return JsonResponse({"detail": "Log in first."}, status=401)
        if Organization.objects.filter(created_by=call.user).exists():
            return None
        try:
            return stream.ROUTES.get((request.method, route), _refuse)(call)
        except Refused:
            if not is_page:
                return JsonResponse({"detail": "An annotator's account cannot do this."}, status=403)
            return redirect("/") if request.path_info != "/" else accounts.home(call)


def _give_owner_our_token() -> None:
    """Label Studio takes it only when it makes the account, and Aspectwise replaces one that it has lost."""
    if key := os.environ.get("LABEL_STUDIO_USER_TOKEN"):
        owners = Token.objects.filter(user__email=os.environ.get("LABEL_STUDIO_USERNAME"))
        owners.exclude(key=key).update(key=key)


def _user_of(request: HttpRequest) -> User:
    """As Label Studio's API will see it: a legacy token goes before a personal token or a cookie."""
    found = TokenAuthentication().authenticate(request)
    return found[0] if found else request.user


def _refuse(call: Call) -> HttpResponse:
    raise Refused
