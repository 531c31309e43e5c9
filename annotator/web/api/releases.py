"""Releases, their files, and backups."""

from flask import Response
from pydantic import BaseModel, Field

from annotator.installation.job_requests import request_export
from annotator.store.studies import Study
from annotator.study.exchange.release_files import KeptRelease, kept_releases
from annotator.study.records.versions import aspects_of, make_release, model_name
from annotator.web.api.operations import operation
from annotator.web.api.training import Job
from annotator.web.context import study_named, workspace
from annotator.web.files import RELEASE_FILE_ROUTE, send_backup, send_release_file


class Release(BaseModel):
    release: int
    version: int
    models: list[str] = Field(description="Its names in /v1/embeddings.")
    files: dict[str, int] = Field(description="The sizes of those that are packed.")

    @classmethod
    def of(cls, study: Study, kept: KeptRelease) -> "Release":
        release = kept.release
        models = [model_name(study, aspect.name, release) for aspect in aspects_of(study, release.version)]
        return cls(
            release=release.number, version=release.version.number, models=models, files=kept.packed_bytes
        )


class Releases(BaseModel):
    releases: list[Release]


@operation("GET studies/<name>/releases", Releases)
def list_releases(name: str) -> Releases:
    """Latest first."""
    study = study_named(name)
    return Releases(releases=[Release.of(study, kept) for kept in kept_releases(workspace(), study)])


@operation("POST studies/<name>/releases", Release)
def release_live_version(name: str) -> Release:
    """Releasing the same version again gives the same release."""
    number = make_release(workspace(), study_named(name)).number
    return next(release for release in list_releases(name).releases if release.release == number)


@operation(f"POST studies/<name>/{RELEASE_FILE_ROUTE}", Job, status=202)
def pack_file(name: str, number: int, file: str) -> tuple[Job, int]:
    """Queue the job that makes this file."""
    return Job.model_validate(request_export(workspace(), study_named(name), number, file)), 202


@operation(f"GET studies/<name>/{RELEASE_FILE_ROUTE}", None)
def download_file(name: str, number: int, file: str) -> Response:
    """The file, once it is packed."""
    return send_release_file(study_named(name), number, file)


@operation("GET studies/<name>/backup.zip", None)
def download_backup(name: str) -> Response:
    """The whole study, for `aspectwise restore`. If a release is lost, it needs `?incomplete=true`."""
    return send_backup(study_named(name))
