"""docker-compose.yml's own commands and settings, run without Docker on real PostgreSQL and Redis."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from annotator.cli.launcher.label_studio import BEHAVIOUR
from annotator.cli.launcher.processes import Service
from annotator.cli.launcher.stack import answers
from annotator.corpus import read_corpus
from annotator.installation.access import issue_token
from annotator.installation.jobs import find_job, request_job
from annotator.labelstudio.links import annotator_links
from annotator.settings import Settings
from annotator.study.exchange.backups import back_up, restore
from annotator.study.exchange.judgment_export import judgment_rows
from annotator.study.models.vectors import encode
from annotator.study.progress.status import study_status
from annotator.study.records.studies import NewAspect, create_study, delete_study, find_study, list_studies
from annotator.study.records.versions import make_release
from annotator.workspace import Workspace
from benchmarks.rig import planted, servers
from benchmarks.rig.servers import eventually

pytestmark = pytest.mark.servers
ROOT = Path(__file__).parents[2]
SECRETS = dict.fromkeys(
    [
        "ADMIN_PASSWORD",
        "LABEL_STUDIO_PASSWORD",
        "LABEL_STUDIO_TOKEN",
        "LABEL_STUDIO_DATABASE_PASSWORD",
        "POSTGRES_PASSWORD",
        "REDIS_PASSWORD",
    ],
    "s3cret",
)


def compose_config(secrets, *files):
    program = [shutil.which("docker-compose")] if shutil.which("docker-compose") else ["docker", "compose"]
    chosen = [part for name in ["docker-compose.yml", *files] for part in ("-f", ROOT / name)]
    environment = {"PATH": os.environ["PATH"], **secrets}
    with tempfile.NamedTemporaryFile() as empty:
        return subprocess.run(
            [*program, "--env-file", empty.name, *chosen, "config"],
            env=environment,
            capture_output=True,
            text=True,
        )


@pytest.fixture(scope="module")
def services():
    result = compose_config(SECRETS, "docker-compose.gpu.yml")
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


def test_only_the_heavy_worker_is_built_with_cuda_and_every_image_knows_its_build_arguments(services):
    arguments = {name: service["build"]["args"] for name, service in services.items() if "build" in service}
    assert [name for name in arguments if "ASPECTWISE_TORCH_BUILD" in arguments[name]] == ["heavy-worker"]
    declared = re.findall(r"^ARG (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert set(arguments["heavy-worker"]) == set(declared)


@pytest.mark.parametrize("missing", SECRETS)
def test_no_password_has_a_default(missing):
    result = compose_config({name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode != 0
    assert "Set it in .env" in result.stderr


def test_only_the_web_ports_are_published_and_every_service_is_checked(services):
    assert {name for name, service in services.items() if "ports" in service} == {"web", "label-studio"}
    assert all("healthcheck" in service for service in services.values())
    assert services["label-studio"]["environment"].items() >= BEHAVIOUR.items()


def test_logs_are_limited_and_label_studio_is_given_its_key(services):
    assert all(service["logging"]["options"]["max-size"] == "5m" for service in services.values())
    assert services["label-studio"]["environment"]["SECRET_KEY"] == "key-s3cret"


def test_label_studio_gets_the_settings_that_fence_annotators_in(services):
    service = services["label-studio"]
    mounts = [
        v.split(":")[:2] if isinstance(v, str) else [v["source"], v["target"]] for v in service["volumes"]
    ]
    (folder,) = (source for source, target in mounts if target == service["environment"]["PYTHONPATH"])
    settings = ROOT / folder / f"{service['environment']['DJANGO_SETTINGS_MODULE']}.py"
    assert "fence.middleware.Fence" in settings.read_text()


@pytest.fixture
def team(services, label_studio, backbone, tmp_path):
    port = servers.free_port()
    with servers.team_servers(tmp_path) as (_, here), servers.supervising(tmp_path) as supervisor:
        here |= {"home": tmp_path / "home", "backbone": backbone, **label_studio}
        here |= {"label_studio_public_url": label_studio["label_studio_url"]}
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        web = ["python", "-m", "annotator.web", f"127.0.0.1:{port}"]
        environments = {}
        for name in ("web", "fast-worker", "heavy-worker", "scheduler"):
            environments[name] = services[name]["environment"] | servers.environment(here) | path
            supervisor.start(Service(name, services[name].get("command") or web, environments[name]))
        supervisor.wait_until(lambda: answers(f"http://127.0.0.1:{port}"))
        workspace = Workspace(Settings(**here))
        yield workspace, f"http://127.0.0.1:{port}"
        workspace.engine.dispose()
        for name in ("fast-worker", "heavy-worker"):
            subprocess.run(services[name]["healthcheck"]["test"][1:], env=environments[name], check=True)


def test_the_loop_turns_on_postgresql_and_redis(team, corpus_file, trained_home, tmp_path):
    workspace, url = team
    study, _ = create_study(
        workspace, "team", read_corpus(corpus_file), [NewAspect("colour", planted.ASPECTS["colour"])]
    )
    invitation = eventually(lambda: annotator_links(workspace, study))[0].invitation
    ann = servers.LabelStudioUser(invitation, "team-ann@example.com")
    bob = servers.api_client(url, issue_token(workspace, "bob"))
    eventually(lambda: study_status(workspace, study).live_version)
    for number in range(100):
        if number % 10 == 0:
            task = eventually(lambda: ann.next_task(servers.project_of(invitation)))
            ann.annotate(
                task,
                answer=planted.true_answer("colour", *map(task["data"].get, ("anchor", "left", "right"))),
            )
        question = bob.get("team/aspects/colour/next").raise_for_status().json()
        answer = planted.true_answer(
            "colour", *(question[side]["text"] for side in ("anchor", "left", "right"))
        )
        bob.put(f"team/questions/{question['id']}/answer", json={"answer": answer}).raise_for_status()
    eventually(lambda: study_status(workspace, study).judgments == 110)

    job = request_job(workspace, study, "deep", publish=True)
    eventually(lambda: find_job(workspace, study, job.id).finished_at)
    assert "went live" in find_job(workspace, study, job.id).message
    version = make_release(workspace, study).version
    assert (
        planted.unseen_auc(lambda texts: encode(workspace, study, version, texts)["colour"], "colour") > 0.9
    )

    on_sqlite = Workspace(Settings(home=shutil.copytree(trained_home, tmp_path / "on-sqlite")))
    back_up(on_sqlite, original := find_study(on_sqlite, "planted"), tmp_path / "planted.zip")
    restored = restore(workspace, tmp_path / "planted.zip")
    assert list(judgment_rows(workspace, restored)) == list(judgment_rows(on_sqlite, original))
    eventually(lambda: find_study(workspace, "planted").live_version > original.live_version)

    admin = servers.signed_in(url, SECRETS["ADMIN_PASSWORD"])
    links = set(re.findall(r'href="(/studies/planted/[^"]+)"', admin.get("/studies/planted").text))
    assert len(links) > 10
    for link in [*links, "/studies/planted/documents?words=red", "/studies/planted/search?like=d1"]:
        admin.get(link).raise_for_status()

    delete_study(workspace, study)
    assert [study.name for study in list_studies(workspace)] == ["planted"]
