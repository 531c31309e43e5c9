"""How screens look in Label Studio. Users' text travels as task data, never inside the labeling config."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader

from annotator.store.enums import DocumentRole, Layout
from annotator.store.ledger import Screen
from annotator.store.studies import Aspect, Document, Study
from annotator.study.records.excerpts import Highlight, excerpt_of
from annotator.study.records.screens import ROW_NAMES

LABELS = {"left": "Left", "both": "Both", "neither": "Neither", "right": "Right"}
HOTKEYS = ["1234", "qwer", "asdf", "zxcv", "5678", "tyui"]
SIDES = {"anchor": "Reference", "left": "Left", "right": "Right"}
FORMER_CONTROLS = re.compile(r'\s*<Choices name="[^"]*" toName="anchor" value="\$no_choices"/>')

TaskData = dict[str, Any]

_templates = Environment(
    loader=PackageLoader("templates", "labeling"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_parts: Any = _templates.get_template("parts.html").module


def labeling_config(used_controls: Collection[str] = ()) -> str:
    """Label Studio lets no control go that an answer has used, so those stay, with nothing to choose."""
    former = sorted(set(used_controls) - set(ROW_NAMES))
    template = _templates.get_template("screen.xml")
    return template.render(labels=LABELS, sides=SIDES, controls=ROW_NAMES, former=former)


def without_former_controls(config: str) -> str:
    return FORMER_CONTROLS.sub("", config)


def instruction() -> str:
    return _templates.get_template("instruction.html").render()


def task_data(screen: Screen, study: Study, documents: Mapping[int, Document]) -> TaskData:
    """Annotators can read all of it, so it says nothing of what the screen is for."""
    key = screen.questions[0].key
    if screen.layout == Layout.BEST_WORST:
        return notice_data(key, "This kind of screen is no longer asked. Its answers are kept.")
    by_id = {aspect.id: aspect for aspect in study.aspects}
    aspects = [by_id[question.aspect_id] for question in screen.questions]
    shown = [documents[document] for document in screen.shown["documents"]]
    return question_data(key, aspects, shown, screen.shown["highlights"])


def question_data(
    key: str,
    aspects: Sequence[Aspect],
    documents: Sequence[Document],
    highlights: Sequence[Sequence[Highlight]] | None,
    solution: tuple[str, str] | None = None,
) -> TaskData:
    """A `solution`, the right answer and its reason, makes it a practice question."""
    data = _blank(key) | {"question_html": _parts.question(aspects, bool(solution))}
    if solution:
        data["feedback_html"] = _parts.feedback(LABELS, *solution)
    names = [aspect.name for aspect in aspects] if len(aspects) > 1 else []
    for (side, heading), document, spans in zip(
        SIDES.items(), documents, highlights or [[]] * 3, strict=True
    ):
        excerpt = None if document.role == DocumentRole.REMOVED else excerpt_of(document, spans)
        # The screen shows the HTML. The plain text is for those who read Label Studio's exports.
        data |= {side: document.text, f"{side}_html": _parts.card(side, heading, excerpt, names)}
    for row, aspect in enumerate(aspects):
        data[f"aspect_{row}"] = f"{aspect.name}: {aspect.description}"
        data[f"choices_{row}"] = [
            {"value": label, "alias": answer, "hotkey": hotkey}
            for (answer, label), hotkey in zip(LABELS.items(), HOTKEYS[row], strict=True)
        ]
    return data


def notice_data(key: str, why: str) -> TaskData:
    return _blank(key) | {"question_html": _parts.notice(why)}


def _blank(key: str) -> TaskData:
    """Label Studio refuses a task that lacks any field of the config."""
    rows = range(len(ROW_NAMES))
    texts = ["question_html", "feedback_html", *SIDES, *(f"{side}_html" for side in SIDES)]
    data: TaskData = dict.fromkeys([*texts, *(f"aspect_{row}" for row in rows)], "")
    return {"screen": key, **data, "no_choices": [], **{f"choices_{row}": [] for row in rows}}
