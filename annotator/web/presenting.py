"""What templates may call: formats for numbers and times, links, and the state of the services."""

from datetime import datetime
from typing import Any

from flask import Flask, request, url_for

from annotator.installation.health import problems, training_device
from annotator.labelstudio.invitations import is_fenced
from annotator.store.columns import now
from annotator.study.records.versions import unlearned_aspects
from annotator.web.charts import curve_chart
from annotator.web.context import PAGE_SIZE, page_start, workspace
from trainer.encoders import MULTILINGUAL_BACKBONE, MULTILINGUAL_NOTE

NOTHING = "–"
UNITS = {"d": 86400, "h": 3600, "min": 60}
OPTIONS_AS_FIELDS = {
    "--text-column": "the Text boxes",
    "--id-column": "the Id list",
    "--header-row 0": "“No header” in the Header list",
    "--header-row": "the Header list",
    "--separator": "the Separator list",
    "--aspect": "the list beside the file",
}


def install(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        number=number, counted=counted, percent=percent, ago=ago, for_pages=for_pages
    )
    app.jinja_env.globals.update(
        here=here,
        page_size=PAGE_SIZE,
        page_start=page_start,
        curve_chart=curve_chart,
        is_fenced=lambda study: is_fenced(workspace(), study),
        services=lambda study: problems(workspace(), study and study.label_studio_id),
        training_device=lambda: training_device(workspace()),
        unlearned_aspects=lambda study: unlearned_aspects(workspace(), study),
        backbone_notes={MULTILINGUAL_BACKBONE: MULTILINGUAL_NOTE},
    )

    @app.url_defaults
    def stay_in_study(endpoint: str, values: dict[str, Any]) -> None:
        if (name := (request.view_args or {}).get("name")) and app.url_map.is_endpoint_expecting(
            endpoint, "name"
        ):
            values.setdefault("name", name)


def here(endpoint: str = "", **changes: Any) -> str:
    """This page's address, or another view's, with this page's query but for the changes."""
    query: dict[str, Any] = {key: values for key, values in request.args.lists() if not key.startswith("_")}
    return url_for(endpoint or request.endpoint or "", **query | (request.view_args or {}) | changes)


def number(value: float | None, decimals: int = 0) -> str:
    return NOTHING if value is None else f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share:.0%}"


def ago(time: datetime) -> str:
    seconds = (now() - time).total_seconds()
    return next(
        (f"{seconds // size:.0f} {unit} ago" for unit, size in UNITS.items() if seconds >= size), "just now"
    )


def for_pages(message: str) -> str:
    """The file readers' messages name command-line options, where a page has fields."""
    for option, field in OPTIONS_AS_FIELDS.items():
        message = message.replace(option, field)
    return message
