"""Whatever file is damaged, the study says so or mends it, and no backup hides it."""

import json
import shutil
import zipfile
from functools import partial

import pytest

from annotator.credentials import generated_secret
from annotator.installation.health import learning_problem
from annotator.installation.job_handlers import perform
from annotator.installation.jobs import jobs_to_send, request_job, run_job
from annotator.loop import Loop
from annotator.store.checksums import CHECKSUMS, checksum_file, is_whole
from annotator.study.exchange.packing import pack_release
from annotator.study.exchange.release_files import kept_releases
from annotator.study.exchange.served_models import embed
from annotator.study.explore.search import Query, search
from annotator.study.models.index import index_of
from annotator.study.models.loading import pool_documents
from annotator.study.records.studies import delete_study, find_study
from annotator.study.records.versions import make_release, require_live_version
from annotator.study.training import retraining
from benchmarks.rig import planted
from tests.running import run
from trainer.errors import ConflictError

WEIGHTS, SHARDS = "trunks/*/backbone/model.safetensors", "caches/*/*.safetensors"
SIMILAR = ("similar", "planted", "--aspect", "colour", "--id", "d0", "--json")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwrite(path):
    """Its length and its header stay, so only a checksum can tell."""
    path.write_bytes(path.read_bytes()[:-64] + b"\x7f" * 64)


def delete(path):
    path.unlink()


def damage(workspace, study, pattern, harm):
    paths = [path for path in workspace.files(study).root.glob(pattern) if CHECKSUMS not in path.parts]
    assert paths
    for path in paths:
        harm(path)


def forget_checksums(workspace):
    """As the first release left its files."""
    for folder in list(workspace.settings.home.rglob(CHECKSUMS)):
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("pattern", "harm", "has_checksums"),
    [
        (SHARDS, cut, False),
        (SHARDS, overwrite, True),
        ("heads/*", cut, False),
        (WEIGHTS, overwrite, True),
        (WEIGHTS, delete, False),
        ("stages/*/*", cut, True),
        ("heads/*", overwrite, True),
    ],
)
def test_the_next_command_mends_it(workspace, trained, pattern, harm, has_checksums):
    if not has_checksums:
        forget_checksums(workspace)
    damage(workspace, trained, pattern, harm)
    run("judgments", "import", "planted", one_more_judgment(workspace))
    matches = json.loads(run(*SIMILAR))
    colour = planted.rows()[0]["colour"]
    assert all(colour in match["text"] for match in matches)
    assert json.loads(run("status", "planted", "--json"))["problems"] == []


def one_more_judgment(workspace):
    path = workspace.settings.home / "one.csv"
    path.write_text("aspect,anchor,left,right,answer,annotator\ncolour,d1,d2,d3,tie,bob\n")
    return path


@pytest.mark.parametrize("harm", [cut, delete])
def test_running_workers_read_the_documents_of_a_lost_shard_again(workspace, trained, harm):
    def turn():
        Loop(workspace).turn()
        for job in jobs_to_send(workspace):
            run_job(workspace, job.id, partial(perform, workspace))

    turn()
    damage(workspace, trained, SHARDS, harm)
    turn()
    turn()
    study = find_study(workspace, "planted")
    version = require_live_version(workspace, study)
    assert learning_problem(workspace, study.id) == ""
    assert len(pool_documents(workspace, study, version.trunk).ids) == 150
    assert (version.number > trained.live_version, index_of(workspace, study, version.trunk).unread) == (
        True,
        0,
    )


def test_views_that_are_cut_short_while_they_are_in_use_are_made_again(workspace, trained):
    def nearest():
        version = require_live_version(workspace, trained)
        return [m.score for m in search(workspace, trained, version, Query({"colour": 1}, ["d0"]), 9)]

    before = nearest()
    damage(workspace, trained, "caches/*/views/*", cut)
    assert nearest() == before


def test_a_damaged_download_is_not_offered_and_is_packed_again(workspace, trained):
    release = make_release(workspace, trained)
    pack_release(workspace, trained, release, "encoders.zip")
    damage(workspace, trained, "downloads/*", overwrite)
    assert kept_releases(workspace, trained)[0].packed_bytes == {}
    assert zipfile.ZipFile(pack_release(workspace, trained, release, "encoders.zip")).testzip() is None


def test_a_retrain_with_a_damaged_checkpoint_starts_afresh(workspace, trained):
    def stop(share, step):
        if list(workspace.files(trained).root.glob("workshops/*/**/checkpoint.safetensors")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        retraining.retrain(workspace, trained, deep=True, report=stop)
    damage(workspace, trained, "workshops/*/**/checkpoint.safetensors", cut)
    assert retraining.retrain(workspace, trained, deep=True, publish=True).live


@pytest.mark.parametrize(("pattern", "harm"), [("heads/*", cut), (WEIGHTS, overwrite)])
def test_a_backup_that_would_lack_a_release_replaces_none_and_is_written_only_on_request(
    workspace, trained, tmp_path, pattern, harm
):
    make_release(workspace, trained)
    run("backup", "planted", out := tmp_path / "backup.zip")
    whole = out.read_bytes()
    damage(workspace, trained, pattern, harm)
    assert "release 1 are gone or damaged" in run("backup", "planted", out, code=1)
    assert out.read_bytes() == whole
    assert "gone or damaged" in run("health", code=1)
    assert "release 1" in run("status")
    with pytest.raises(ConflictError, match="gone or damaged"):
        embed(workspace, "planted/colour@1", ["A release never gets other vectors."])

    assert "release 1" in run("backup", "planted", out, "--incomplete")
    assert "release 1" in run("restore", out, "--name", "copy")
    assert run("release", "copy").startswith("copy/colour@2")
    assert planted.unseen_auc(partial(embed, workspace, "copy/colour@2"), "colour") > 0.95


@pytest.mark.parametrize("file", ["backbone/model.safetensors", "backbone/config.json"])
def test_an_earlier_backup_with_a_damaged_model_gives_its_judgments_and_says_so(trained, tmp_path, file):
    run("backup", "planted", tmp_path / "whole.zip")
    with zipfile.ZipFile(tmp_path / "whole.zip") as whole, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in whole.namelist():
            bad.writestr(name, whole.read(name)[: 100 if name.endswith(file) else None])
    assert "gone or damaged" in run("restore", tmp_path / "bad.zip", "--name", "copy")
    assert json.loads(run("status", "copy", "--json"))["judgments"] == 240


def test_a_damaged_checksum_does_not_condemn_a_whole_file(workspace, trained):
    trunk = next(workspace.files(trained).root.glob("trunks/[0-9a-f]*"))
    checksum_file(trunk).write_bytes(checksum_file(trunk).read_bytes().replace(b", 1", b", 2"))
    assert is_whole(trunk, thorough=True)


@pytest.mark.parametrize("left", [b"", b"0a1", b"\0" * 40, b"\xff" * 40])
def test_a_damaged_secret_is_replaced_and_never_used(tmp_path, left):
    first = generated_secret(tmp_path, "web")
    (tmp_path / "secrets/web").write_bytes(left)
    second = generated_secret(tmp_path, "web")
    assert (len(second), second == first, generated_secret(tmp_path, "web")) == (40, False, second)


@pytest.mark.parametrize(("kept_bytes", "filler"), [(0, b""), (0, b"x"), (4096, b"x")])
def test_a_damaged_database_is_named(workspace, trained, kept_bytes, filler):
    path = workspace.settings.home / "aspectwise.db"
    workspace.engine.dispose()
    content = path.read_bytes()
    path.write_bytes(content[:kept_bytes] + filler * (len(content) - kept_bytes))
    assert "is damaged" in run("status", code=1)


def test_health_and_status_tell_of_a_study_that_cannot_ask_or_read(workspace, tmp_path):
    rows = (
        f"Your parcel with the number {n} has been handed over to our delivery partner." for n in range(9)
    )
    (tmp_path / "same.csv").write_text("\n".join(["text", *rows]))
    run("new", "same", tmp_path / "same.csv", "--aspect", "topic: what it is about")
    job = request_job(workspace, find_study(workspace, "same"), "prepare")
    run_job(workspace, job.id, lambda *_: bytearray(1 << 60))
    for report in (run("status"), run("health", code=1)):
        assert "nearly identical" in report
        assert "Reading the documents failed. There is not enough memory" in report


def test_deleting_a_study_during_training_ends_it_plainly_and_leaves_no_file(workspace, trained, monkeypatch):
    def delete_first(*arguments):
        delete_study(workspace, trained)
        return training_data_of(*arguments)

    training_data_of = retraining.training_data_of
    monkeypatch.setattr(retraining, "training_data_of", delete_first)
    assert "has been deleted" in run("train", "planted", "--deep", code=1)
    assert not workspace.files(trained).root.exists()
