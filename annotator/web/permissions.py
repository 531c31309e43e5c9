"""Who may open which page. Whatever is not listed here is for admins only."""

from flask_login import current_user

from annotator.store.enums import AccountRole

PUBLIC = {"static", "health", "sign_in.form", "landing.show"}
"""The landing page checks the token in its own link."""
VIEWERS_READ = {
    *("studies.index", "studies.show", "documents.index", "documents.show"),
    *("search.similar", "search.rank", "search.ranking_file", "groups.file"),
    *("insight.clusters", "insight.highlights", "insight.document_map", "insight.matrix"),
    "sign_in.own_password",
}
VIEWERS_POST = {"search.similar", "search.rank", "sign_in.sign_out", "sign_in.own_password"}
"""Searches are posted. Their buttons that teach the model are for admins."""
ADMINS_ONLY = "Your account can look and search. Only an admin can do this."


def is_admin() -> bool:
    return current_user.is_authenticated and current_user.account.role == AccountRole.ADMIN


def may_open(endpoint: str, method: str = "GET") -> bool:
    """For someone who is signed in."""
    return is_admin() or endpoint in (VIEWERS_READ if method in ("GET", "HEAD") else VIEWERS_POST)
