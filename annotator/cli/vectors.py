"""Commands that use a model: search, rank, encode and export."""

from __future__ import annotations

from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from annotator.cli import options
from annotator.cli.output import print_json, print_table, progress, say

if TYPE_CHECKING:
    from annotator.store.studies import Study
    from annotator.store.versions import Release, Version
    from annotator.workspace import Workspace
    from trainer.reporting import Report

joined = click.option("--join", is_flag=True, help='Add the concatenation of the aspects, as "all+aspects".')


@click.command()
@options.with_study
@click.option("--aspect", "aspects", multiple=True, required=True, help="Repeat to join several.")
@click.option("--id", "key", help="A document of the study.")
@click.option("--text", default="", help="Any text.")
@click.option("--count", type=click.IntRange(1), default=10, show_default=True)
@options.release
@options.as_json
def similar(
    workspace: Workspace,
    study: Study,
    aspects: tuple[str, ...],
    key: str | None,
    text: str,
    count: int,
    number: int | None,
    as_json: bool,
) -> None:
    """List the documents most like one document, or like a text."""
    if bool(key) == bool(text):
        raise click.UsageError("Give either --id or --text.")
    from annotator.study.explore.search import Query, search
    from annotator.study.records.versions import release_number

    query = Query(
        dict.fromkeys(aspects, 1.0), like=[key] if key else [], text=text, is_corrected=number is None
    )
    with progress() as report:
        version = _searchable(workspace, study, number, report)
        matches = search(workspace, study, version, query, count)
    if as_json:
        with workspace.read() as session:
            origin = {"version": version.number, "release": release_number(session, version)}
        return print_json(
            [{"id": m.document.key, "score": m.score, "text": m.document.text} | origin for m in matches]
        )
    rows = [
        [m.document.key, f"{m.score:.3f}", shorten(m.document.text[:999], 140, placeholder="…")]
        for m in matches
    ]
    return print_table(["id", "score", "text"], rows)


@click.command()
@options.with_study
@click.option("--like", required=True, metavar="IDS", help="Ids of good examples, separated by commas.")
@click.option("--unlike", default="", metavar="IDS", help="Ids of bad examples.")
@click.option("--weights", default="", metavar="A=1,B=-1", help="By aspect. By default, all count alike.")
@click.argument("out", type=options.OUTPUT)
@options.release
def rank(
    workspace: Workspace, study: Study, like: str, unlike: str, weights: str, out: Path, number: int | None
) -> None:
    """Write the whole corpus to OUT (CSV, TSV, JSON Lines or RIS), most like the examples first."""
    from annotator.study.explore.search import Query, write_ranking

    try:
        mix = {name: float(weight) for name, weight in (item.split("=") for item in _items(weights))}
    except ValueError:
        raise click.BadParameter("Write them as A=1,B=-1.", param_hint="--weights") from None
    mix = mix or {aspect.name: 1.0 for aspect in study.aspects}
    query = Query(mix, _items(like), _items(unlike), is_corrected=number is None)
    with progress() as report:
        version = _searchable(workspace, study, number, report)
        count = write_ranking(workspace, study, version, query, out)
    say(f"Wrote {count:,} documents, as version {version.number} ranks them, to {out}.")


@click.command()
@options.with_study
@click.argument("file", type=options.INPUT)
@click.argument("out", type=options.OUTPUT)
@options.columns
@options.release
@joined
def encode(
    workspace: Workspace, study: Study, file: Path, out: Path, number: int | None, join: bool, **columns: Any
) -> None:
    """Write OUT (.npz or .parquet): for each aspect, a vector for each row of FILE. Cosine compares them."""
    from annotator.corpus import read_texts
    from annotator.study.exchange.vector_files import check_vector_file

    check_vector_file(out)
    documents = read_texts(file, **columns)
    from annotator.study.exchange.vector_export import encode_to_file

    with progress() as report:
        release = _release(workspace, study, number, report)
        encode_to_file(workspace, study, release, documents, out, join, report)
    say(f"Wrote {len(documents):,} rows from release {release.number} to {out}.")


@click.command()
@options.with_study
@click.argument("out", type=options.OUTPUT)
@options.release
@joined
def vectors(workspace: Workspace, study: Study, out: Path, number: int | None, join: bool) -> None:
    """Write OUT (.parquet or .npz): the id and the vectors of each of STUDY's own documents."""
    from annotator.study.exchange.vector_export import write_corpus_vectors

    with progress() as report:
        release = _release(workspace, study, number, report)
        count = write_corpus_vectors(workspace, study, release, out, join, report)
    say(f"Wrote {count:,} documents from release {release.number} to {out}.")


@click.command()
@options.with_study
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.release
@joined
@click.option("--plain", is_flag=True, help="Built-in modules only, with ONNX. It trains for some minutes.")
def export(
    workspace: Workspace, study: Study, folder: Path, number: int | None, join: bool, plain: bool
) -> None:
    """Make a release, and write each aspect's encoder to DIR/<aspect>/ for sentence-transformers."""
    if plain and join:
        raise click.UsageError("--join goes with the exact encoders, not with --plain.")
    from annotator.study.exchange.exporting import export_plain, export_release

    with progress() as report:
        release = _release(workspace, study, number, report)
        if plain:
            written = export_plain(workspace, study, release, folder, report)
        else:
            written = export_release(workspace, study, release, folder, join)
    say(f"Wrote release {release.number} to {', '.join(map(str, written))}.")


@click.command()
@options.with_study
def release(workspace: Workspace, study: Study) -> None:
    """Make a release of the live version, and print the model names under which the API serves it."""
    from annotator.study.records.versions import aspects_of, model_name

    with progress() as report:
        made = _release(workspace, study, None, report)
    say("\n".join(model_name(study, aspect.name, made) for aspect in aspects_of(study, made.version)))


def _release(workspace: Workspace, study: Study, number: int | None, report: Report) -> Release:
    from annotator.study.progress.status import gain_warning
    from annotator.study.records.versions import find_release, make_release
    from annotator.study.training.preparing import catch_up

    if number is None:
        catch_up(workspace, study, report)
    release = make_release(workspace, study) if number is None else find_release(workspace, study, number)
    if warning := gain_warning(workspace, study, release.version):
        say(warning, err=True)
    return release


def _searchable(workspace: Workspace, study: Study, number: int | None, report: Report) -> Version:
    from annotator.study.models.caching import cache_corpus
    from annotator.study.records.versions import find_release
    from annotator.study.training.preparing import catch_up

    version = (
        catch_up(workspace, study, report)
        if number is None
        else find_release(workspace, study, number).version
    )
    cache_corpus(workspace, study, version.trunk, report)
    return version


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


COMMANDS = [similar, rank, encode, vectors, export, release]
