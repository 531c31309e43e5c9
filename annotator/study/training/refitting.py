"""The fast refit: new judgments in, a new live version out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace

import numpy as np
from filelock import FileLock, Timeout

from annotator.store.enums import VersionKind
from annotator.store.files import new_name, remove, stored
from annotator.store.studies import Aspect, Study
from annotator.store.versions import TrunkRecord, Version
from annotator.study.models.loading import head_of, pool_documents, trunk_of
from annotator.study.records.judgments import only_a_model_answered, usable_judgments
from annotator.study.records.model_answers import learned_triplets
from annotator.study.records.versions import (
    HeadRecord,
    add_version,
    fit_inputs,
    head_records,
    live_version,
    prune_versions,
    stale_aspects,
    stored_heads,
)
from annotator.study.training.measuring import measure_live
from annotator.workspace import Workspace
from trainer.heads.fitting import fit_head, head_agreement, likeliest_regime
from trainer.heads.views import describe, projection_rows


def refit(workspace: Workspace, study: Study) -> Version | None:
    """Refit the heads that have something new to learn. Returns the version that went live, if one did."""
    version = publish_refit(workspace, study, wait=True)
    measure_live(workspace, study)
    return version


def publish_refit(workspace: Workspace, study: Study, wait: bool) -> Version | None:
    """Without measuring it, which the live loop does once the new questions are out.

    That loop does not `wait`, neither for another refit nor for one that only a language model calls for.
    """
    with suppress(Timeout), publishing(workspace, study).acquire(blocking=wait):
        with workspace.read() as session:
            study, base = session.get_one(Study, study.id), live_version(session, study)
            if not base or study.pinned or not (stale := stale_aspects(session, study, base, not wait)):
                return None
        if len(pool_documents(workspace, study, base.trunk).ids) < 3:
            return None
        heads = head_records(base) | fit_heads(workspace, study, base.trunk, base, stale)
        with workspace.write(study) as session:
            row = session.get_one(Study, study.id)
            if row.live_version != base.number or row.pinned:
                return None  # A rollback came first.
            version = add_version(session, row, base.trunk, heads, VersionKind.FAST)
            row.live_version = version.number
        prune_versions(workspace, study)
        return version
    return None


def publishing(workspace: Workspace, study: Study) -> FileLock:
    """Held from reading the judgments to going live, so that no version replaces one that knew more."""
    return workspace.files(study).lock("publish")


def fit_heads(
    workspace: Workspace,
    study: Study,
    trunk: TrunkRecord,
    base: Version | None,
    aspects: Sequence[Aspect] | None = None,
) -> dict[int, HeadRecord]:
    """For these aspects, or else for all that the study now has."""
    if aspects is None:
        with workspace.read() as session:
            aspects = (study := session.get_one(Study, study.id)).aspects
    return {aspect.id: _fit(workspace, study, aspect, trunk, base) for aspect in aspects}


def update_heads(
    workspace: Workspace, study: Study, trunk: TrunkRecord, heads: dict[int, HeadRecord]
) -> dict[int, HeadRecord]:
    """Heads that no version has yet, refitted where they have something new to learn."""
    draft = Version(trunk_id=trunk.id, heads=stored_heads(heads))
    with workspace.read() as session:
        stale = stale_aspects(session, study := session.get_one(Study, study.id), draft)
    updated = fit_heads(workspace, study, trunk, draft, stale)
    for aspect_id in updated.keys() & heads.keys():
        if updated[aspect_id].file != heads[aspect_id].file:
            remove(workspace.files(study).head(heads[aspect_id].file))
    return heads | updated


def _fit(
    workspace: Workspace, study: Study, aspect: Aspect, trunk: TrunkRecord, base: Version | None
) -> HeadRecord:
    documents = pool_documents(workspace, study, trunk)
    old = head_records(base).get(aspect.id) if base else None
    with workspace.snapshot() as session:
        inputs, usable = fit_inputs(session, study, aspect), usable_judgments(session, aspect, documents.rows)
        triplets = learned_triplets(session, aspect, documents.rows, usable.training)
        only_a_model = old and only_a_model_answered(session, aspect, old.inputs.last_judgment_id)
    previous = None
    same_views = old and (old.inputs.wording_id, old.inputs.head_format) == (
        inputs.wording_id,
        inputs.head_format,
    )
    if base and old and base.trunk_id == trunk.id and same_views:
        previous, projection_name = head_of(workspace, study, base, aspect), old.projection
        is_same = replace(old.inputs, last_judgment_id=inputs.last_judgment_id) == inputs
        if (
            is_same
            and inputs != old.inputs
            and only_a_model
            and not old.model_answers
            and not triplets.by_model.any()
        ):
            return replace(old, inputs=inputs)  # A model without weight must not even move a warm start.
        pool = documents.through(previous.projection, projection_name)
    else:
        projection_name = new_name()
        # Summaries are unlike the texts that the head will see, and would take up the views' leading axes.
        rows = np.flatnonzero(~documents.is_summary)
        sample = documents.features(rows[projection_rows(len(rows))])
        projection = describe(trunk_of(workspace, study, trunk), sample, aspect.name, aspect.description)
        pool = documents.through(projection, projection_name)

    head = fit_head(
        pool, triplets, previous, study.seed, study.width, trunk.trained_on.get(str(aspect.id), 0)
    )
    file = f"{new_name()}.safetensors"
    with stored(workspace.files(study).head(file)) as draft:
        head.save(draft)
    checks, count = astuple(head_agreement(head, pool, usable.checks)), len(usable.training)
    return HeadRecord(
        file,
        projection_name,
        inputs,
        count,
        checks,
        likeliest_regime(head),
        len(triplets) - count,
    )
