"""Sending the browser back to where it was."""

import re
from textwrap import shorten

from flask import flash, redirect, request, url_for
from werkzeug import Response

OWN_PAGE = re.compile(r"(https?://[^/]+)?(?P<path>/(studies/|uploads/|new|sharing)\S*)")
LONGEST_MESSAGE = 1000
"""It travels in the session cookie, which holds about 4,000 bytes."""


def own_page(address: str) -> str:
    """The address without its host, if it is of one of our pages; else the list of studies."""
    found = OWN_PAGE.fullmatch(address)
    return found["path"] if found else url_for("studies.index")


def back(message: str, category: str = "done") -> Response:
    """To the page whose button was pressed."""
    flash(shorten(message, LONGEST_MESSAGE), category)
    return redirect(own_page(request.referrer or ""))
