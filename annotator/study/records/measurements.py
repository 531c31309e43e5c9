"""Which stored measurement speaks for a version."""

import json

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.store.studies import Aspect, Exclusion
from annotator.store.versions import Measurement, Version
from annotator.study.records.documents import text_hash
from annotator.study.records.influence import excluded_names
from annotator.study.records.versions import head_records
from trainer.evaluation.progress import Agreement, Progress

STORED_PROGRESS = TypeAdapter(Progress)


def basis_of(session: Session, aspect: Aspect, version: Version) -> str:
    """A measurement holds only while these stay the same. It has no ids, which a restore would change."""
    record = head_records(version)[aspect.id]
    excluded = session.scalars(excluded_names(aspect.study_id))
    return text_hash(json.dumps([record.projection, len(record.inputs.excluded), sorted(excluded)]))


def measurement_of(session: Session, aspect: Aspect, version: Version | None) -> Measurement | None:
    """Its own, or that of a slightly earlier refit."""
    if not version or aspect.id not in head_records(version):
        return None
    query = select(Measurement).filter_by(aspect_id=aspect.id, basis=basis_of(session, aspect, version))
    query = query.where(Measurement.version <= version.number)
    return session.scalar(query.order_by(Measurement.version.desc(), Measurement.id.desc()).limit(1))


def progress_of(session: Session, aspect: Aspect, version: Version | None) -> Progress | None:
    found = measurement_of(session, aspect, version)
    return STORED_PROGRESS.validate_python(found.progress) if found else None


def checks_of(session: Session, aspect: Aspect, version: Version | None) -> Agreement:
    """That very version's agreement, with the checks of those who are not excluded."""
    if not (version and (record := head_records(version).get(aspect.id))):
        return Agreement()
    if (found := measurement_of(session, aspect, version)) and found.version == version.number:
        return Agreement(**found.progress["checks"])
    excluded = session.scalars(select(Exclusion.annotator_id).filter_by(study_id=aspect.study_id))
    return Agreement(*record.checks) if sorted(excluded) == record.inputs.excluded else Agreement()
