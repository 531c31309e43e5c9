"""Commands for a study's language model."""

from __future__ import annotations

from dataclasses import replace
from typing import IO, TYPE_CHECKING

import click

from annotator.cli import options
from annotator.cli.output import agreement, print_json, print_table, progress, say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.workspace import Workspace

aspect_option = click.option("--aspect", required=True)


@click.group("language-model")
def language_model() -> None:
    """Let a language model answer the bulk of the questions, while people steer it."""


@language_model.command()
@options.with_study
@click.option("--url", help="Of an OpenAI-compatible endpoint, such as http://localhost:11434/v1.")
@click.option("--model", "name", help="The model's name there.")
@click.option(
    "--key-file", type=click.File(errors="replace"), help="It holds the API key; - is standard input."
)
@click.option("--most-questions", type=int, help="For the whole study. At first, 5,000.")
@click.option("--most-tokens", type=int, help="For the whole study. At first, 5,000,000.")
@click.option("--parallel", type=int, help="Requests at once. At first, 4.")
def connect(
    workspace: Workspace,
    study: Study,
    url: str | None,
    name: str | None,
    key_file: IO[str] | None,
    **caps: int | None,
) -> None:
    """Connect STUDY to a chat endpoint, or change what is given. STUDY's texts will go to that address."""
    from annotator.study.language_model import connection
    from annotator.study.language_model.standing import standing_of

    if kept := standing_of(workspace, study).connected:
        url, name = url or kept.url, name or kept.name
    if not (url and name):
        raise click.UsageError("Give --url and --model.")
    given = {cap: value for cap, value in caps.items() if value is not None}
    chosen = replace(kept.caps if kept else connection.Caps(), **given)
    model = connection.connect(
        workspace, study, url, name, key_file.read(10_000) if key_file else None, chosen
    )
    say(f"Connected. When {model.name} is tried or started, the study's texts are sent to {model.url}.")


@language_model.command("try")
@options.with_study
@options.as_json
def try_out(workspace: Workspace, study: Study, as_json: bool) -> None:
    """Have it answer up to 100 questions an aspect that people have judged, and show how often it agrees."""
    _work(workspace, study, "trying", as_json)


@language_model.command()
@options.with_study
@click.option("--here", is_flag=True, help="Do the asking in this process, until nothing is left for now.")
@options.as_json
def start(workspace: Workspace, study: Study, here: bool, as_json: bool) -> None:
    """Let it answer new questions in each aspect in which it agrees with people. A worker does the asking."""
    if here:
        return _work(workspace, study, "answering", as_json)
    _switch(workspace, study, "answering")
    return _show(workspace, study, as_json)


@language_model.command()
@options.with_study
def stop(workspace: Workspace, study: Study) -> None:
    """Send it nothing more. Its answers go on counting until you exclude it."""
    _switch(workspace, study, "off")


@language_model.command()
@options.with_study
def disconnect(workspace: Workspace, study: Study) -> None:
    """Forget its address and erase its key. Its answers go on counting until you exclude it."""
    from annotator.study.language_model import connection

    connection.disconnect(workspace, study)


@language_model.command()
@options.with_study
@options.as_json
def status(workspace: Workspace, study: Study, as_json: bool) -> None:
    """What it has spent, and how often it agrees with people."""
    _show(workspace, study, as_json)


@language_model.command()
@options.with_study
@aspect_option
@click.option("--count", type=click.IntRange(1, 1000), default=20, show_default=True)
@options.as_json
def disagreements(workspace: Workspace, study: Study, aspect: str, count: int, as_json: bool) -> None:
    """Where it and a person answered differently, with its reasons."""
    from annotator.study.language_model import standing
    from annotator.study.records.studies import find_aspect

    rows = [
        one.with_ids()
        for one in standing.disagreements(workspace, study, find_aspect(study, aspect), 0, count)
    ]
    if as_json:
        return print_json({"disagreements": rows})
    columns = ["anchor", "left", "right", "person", "person_answer", "model_answer", "reason"]
    return print_table(
        [name.replace("_", "'s ") for name in columns], ([row[c] for c in columns] for row in rows)
    )


@language_model.command("name-groups")
@options.with_study
@aspect_option
@click.option("--count", type=int, help="How many clusters, unless groups are kept.")
@options.as_json
def name_groups(workspace: Workspace, study: Study, aspect: str, count: int | None, as_json: bool) -> None:
    """Have it suggest a name for each of an aspect's groups. The names are only printed."""
    from annotator.study.explore.clusters import clustering_of
    from annotator.study.language_model.naming import suggest_name
    from annotator.study.records.studies import find_aspect
    from annotator.study.training.preparing import catch_up

    found, rows = find_aspect(study, aspect), list[dict[str, object]]()
    with progress() as report:
        clustering = clustering_of(workspace, study, catch_up(workspace, study, report), found, count)
    try:
        for number, cluster in clustering.clusters.items():
            name = suggest_name(workspace, study, found, clustering, number) if cluster.members else None
            rows.append({"group": number, "name": name, "words": " ".join(cluster.words)})
    finally:  # The names that have been paid for are printed before an error.
        if rows and as_json:
            print_json({"groups": rows})
        elif rows:
            print_table(["group", "suggested name", "words"], (list(row.values()) for row in rows))


def _switch(workspace: Workspace, study: Study, state: str) -> None:
    from annotator.store.enums import ModelState
    from annotator.study.language_model.connection import switch

    switch(workspace, study, ModelState(state))


def _work(workspace: Workspace, study: Study, state: str, as_json: bool) -> None:
    """It fails if the endpoint or a cap stopped the work."""
    from annotator.study.language_model.annotating import annotate

    with progress() as report:
        if state == "answering":
            from annotator.study.training.preparing import catch_up

            catch_up(workspace, study, report)
        _switch(workspace, study, state)
        try:
            stopped_by = annotate(workspace, study, report).stopped_by
        except KeyboardInterrupt:
            _switch(workspace, study, "off")
            raise
    if stopped_by and state == "trying":  # Or a worker would take the trial up again, unasked.
        _switch(workspace, study, "off")
    _show(workspace, study, as_json)
    if stopped_by:
        raise click.ClickException(stopped_by)


def _show(workspace: Workspace, study: Study, as_json: bool) -> None:
    from annotator.study.language_model.standing import standing_of

    standing = standing_of(workspace, study)
    if as_json:
        return print_json(standing)
    if model := standing.connected:
        say(f"{model.name} at {model.url} is {model.state}. {model.message}".strip())
        say(
            f"Used: {model.questions:,} of {model.caps.most_questions:,} questions, "
            f"and {model.tokens:,} of {model.caps.most_tokens:,} tokens."
        )
        header = [
            "aspect",
            "verdict",
            "agrees with people",
            "by chance",
            "people agree",
            "weight",
            "picks left",
            "new answers",
        ]
        rows = (
            [
                *(
                    a.name,
                    a.verdict,
                    agreement(a.agreement),
                    f"{a.chance:.0%}" if a.agreement.count else None,
                ),
                *(agreement(a.people_agree), f"{a.weight:.1f}", agreement(a.left), a.answered),
            ]
            for a in model.aspects
        )
        print_table(header, rows)
        for aspect in model.aspects:
            unusable = aspect.unusable and f"Unusable replies: {aspect.unusable:,}. {aspect.last_problem}"
            for note in filter(None, [aspect.note, unusable]):
                say(f"{aspect.name}: {note}")
    else:
        say("No language model is connected.")
    for one in standing.annotators:
        say(f'"{one.name}" has given {one.answers:,} answers{", and is excluded" * one.excluded}.')
    return None


COMMANDS = [language_model]
