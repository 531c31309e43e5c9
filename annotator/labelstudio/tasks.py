"""How screens look in Label Studio. Users' text travels as task data, never inside the labeling config."""

from collections.abc import Mapping, Sequence
from html import escape

from jinja2 import Environment, PackageLoader

from annotator.store.ledger import Screen
from annotator.store.studies import Document
from annotator.study.records.screens import Stream

HOTKEYS = ["123", "qwe", "asd", "zxc", "456", "rty"]
_templates = Environment(
    loader=PackageLoader("templates", "labeling"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def labeling_config(stream: Stream, highlight: bool) -> str:
    template = _templates.get_template(f"{stream.layout}.xml")
    return template.render(highlight=highlight, hotkeys=HOTKEYS[: len(stream.aspects)])


def instruction(stream: Stream) -> str:
    return _templates.get_template("instruction.html").render(stream=stream)


def task_data(
    screen: Screen, stream: Stream, documents: Mapping[int, Document], highlight: bool
) -> dict[str, str]:
    """Annotators can read all of it, so it says nothing of what the screen is for."""
    names = ["anchor", "left", "right"]
    marks = screen.shown["highlights"] or [[]] * len(names)
    data = {"screen": screen.questions[0].key}
    for name, document_id, spans in zip(names, screen.shown["documents"], marks, strict=True):
        document = documents[document_id]
        data[name] = marked_up(document, spans) if highlight else document.text
    return data | {f"aspect_{at}": f"{a.name}: {a.description}" for at, a in enumerate(stream.aspects)}


def marked_up(document: Document, spans: Sequence[Sequence[int]]) -> str:
    at = len(document.title)
    pieces = [f"<b>{escape(document.title)}</b>"]
    for start, end in spans:
        if end > at:
            start = max(start, at)
            pieces += [escape(document.text[at:start]), f"<mark>{escape(document.text[start:end])}</mark>"]
            at = end
    return "".join([*pieces, escape(document.text[at:])])
