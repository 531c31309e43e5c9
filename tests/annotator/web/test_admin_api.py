import io
import json
import os
import subprocess
import sys
import zipfile

import httpx
import pyarrow.parquet
import pytest

from annotator.installation.access import issue_token
from annotator.study.records.versions import make_release
from benchmarks.rig import planted


@pytest.fixture
def api(workspace, served):
    headers = {"Authorization": f"Bearer {issue_token(workspace, None)}"}
    with httpx.Client(base_url=f"{served}/api/v1/", headers=headers, trust_env=False, timeout=60) as client:
        yield client


def test_a_study_runs_from_its_documents_to_its_encoder(api, run_jobs):
    def call(method, path, **body):
        return api.request(method, f"studies{path}", json=body or None).raise_for_status().json()

    rows = planted.rows()
    documents = [{"id": row["id"], "text": row["text"], "fields": {"kind": row["animal"]}} for row in rows]
    aspects = [{"name": "colour", "description": planted.ASPECTS["colour"]}]
    assert call("POST", "", name="s", aspects=aspects, documents=documents[:140])["added"] == 140
    assert len(call("POST", "/s/documents", documents=documents[130:])["skipped"]) == 10
    assert call("GET", "/s/documents?start=3&count=1")["documents"][0]["fields"]["kind"] == rows[3]["animal"]

    judgments = [
        {
            "aspect": "colour",
            "annotator": "ann",
            "answer": planted.true_answer("colour", *(r["text"] for r in three)),
        }
        | dict(zip(("anchor", "left", "right"), (row["id"] for row in three), strict=True))
        for three in zip(rows, rows[1:], rows[2:], strict=False)
    ]
    assert [call("POST", "/s/judgments", judgments=judgments)["added"] for _ in range(2)] == [148, 0]
    assert call("GET", "/s/judgments?start=147")["judgments"][0]["anchor"] == "d147"
    job = call("POST", "/s/retrains", deep=True, publish=True)
    run_jobs()
    assert "went live" in call("GET", f"/s/jobs/{job['id']}")["message"]

    assert call("POST", "/s/releases")["models"] == ["s/colour@1"]
    found = call("POST", "/s/search", weights={"colour": 1}, like=["d0"], release=1)
    assert found["release"] == 1
    assert [rows[0]["colour"] in match["text"] for match in found["matches"]] == [True] * 10
    for file in ("encoders.zip", "vectors.parquet"):
        call("POST", f"/s/releases/1/{file}")
    run_jobs()
    assert (
        "colour/README.md"
        in zipfile.ZipFile(io.BytesIO(api.get("studies/s/releases/1/encoders.zip").content)).namelist()
    )
    assert (
        len(pyarrow.parquet.read_table(io.BytesIO(api.get("studies/s/releases/1/vectors.parquet").content)))
        == 150
    )
    assert json.loads(api.get("studies/s/aspects/colour/triplets.jsonl").text.splitlines()[0]).keys() == {
        "anchor",
        "positive",
        "negative",
    }
    assert "aspectwise.db" in zipfile.ZipFile(io.BytesIO(api.get("studies/s/backup.zip").content)).namelist()

    assert api.delete("studies/s/documents/d5").status_code == 204
    assert call("GET", "/s")["documents"] == 149
    assert api.delete("studies/s").status_code == 204
    assert call("GET", "") == {"studies": []}


def test_a_body_that_is_not_json_starts_nothing(trained, api):
    assert api.post("studies/planted/retrains", data={"deep": "true"}).status_code == 415
    assert (
        api.post(
            "studies/planted/retrains", content="{", headers={"Content-Type": "application/json"}
        ).status_code
        == 400
    )
    assert api.get("studies/planted/jobs/1").status_code == 404


CONFIG = """
seed = 1
suppress-health-check = ["filter_too_much"]
[parameters]
"path.name" = "planted"
"path.aspect" = "colour"
"path.number" = 1
"body.model" = "planted/colour@1"
[checks.positive_data_acceptance]
# A description cannot say which documents exist, or that two ids must differ.
enabled = false
[checks.negative_data_rejection]
expected-statuses = [400, 404, 413, 415]
[generation]
database = "none"
max-examples = 12
[[operations]]
include-operation-id = "delete_study"
parameters = { "path.name" = "another" }
[[operations]]
# It would send a request to whatever address had been made up for the language model.
include-operation-id = "suggest_group_name"
enabled = false
"""


@pytest.mark.parametrize(("annotator", "choice"), [(None, "--exclude-tag"), ("ann", "--include-tag")])
def test_the_api_keeps_to_its_description(
    workspace, trained, served, tmp_path, annotator, choice, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)  # Backbones get random names.
    make_release(workspace, trained)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [
        f"{served}/api/v1/openapi.json",
        "--url",
        served,
        choice,
        "tasks",
        "--phases",
        "coverage,fuzzing",
    ]
    command += ["--header", f"Authorization: Bearer {issue_token(workspace, annotator)}"]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"NO_PROXY": "*"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout
