"""An admin's whole study in Chromium. Its judgments come from a file."""

import random
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import rispy
from playwright.sync_api import expect
from werkzeug.serving import make_server

from annotator.installation.accounts import set_admin_password
from annotator.installation.job_handlers import perform
from annotator.installation.jobs import jobs_to_send, run_job
from annotator.loop import Loop
from annotator.web import create_app
from benchmarks.rig import planted

pytestmark = pytest.mark.servers
TEXTS = {row["id"]: row["text"] for row in planted.rows(90)}


@pytest.fixture
def site(workspace):
    """The web server and the workers' loop as threads, which spares four processes the import of torch."""
    set_admin_password(workspace, "correct-horse")
    server, stopping = make_server("127.0.0.1", 0, create_app(workspace), threaded=True), threading.Event()

    def work():
        loop = Loop(workspace)
        while not stopping.wait(0.3):
            loop.turn()
            for job in jobs_to_send(workspace):
                run_job(workspace, job.id, partial(perform, workspace))

    with ThreadPoolExecutor() as threads:
        running = [threads.submit(server.serve_forever), threads.submit(work)]
        yield f"http://127.0.0.1:{server.port}"
        stopping.set()
        server.shutdown()
        for thread in running:
            thread.result()


def ris_file(path):
    """The last record repeats the first one's DOI."""
    records = [(key, text, key) for key, text in TEXTS.items()] + [("twin", "Another abstract.", "d0")]
    path.write_text(
        "".join(
            f"TY  - JOUR\nID  - {key}\nTI  - The paint\nAB  - {text}\nDO  - 10.1000/{doi}\n"
            f"PY  - {2000 + number % 20}\nER  - \n\n"
            for number, (key, text, doi) in enumerate(records)
        )
    )
    return path


def judgments_file(path):
    rng, lines = random.Random(0), ["aspect,anchor,left,right,answer,annotator"]
    for aspect in [*planted.ASPECTS] * 100:
        keys = rng.sample(list(TEXTS), 3)
        lines.append(
            ",".join([aspect, *keys, planted.true_answer(aspect, *map(TEXTS.get, keys)), "simulated"])
        )
    path.write_text("\n".join(lines))
    return path


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).last.click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name, "link")
    return download.value.path()


def start_study(page, tmp_path):
    press(page, "New study", "link")
    page.get_by_label("File", exact=True).set_input_files({"name": "a.pdf", "mimeType": "", "buffer": b"x"})
    press(page, "Upload")
    page.get_by_text("this kind of file is not supported").wait_for()
    page.get_by_label("File", exact=True).set_input_files(ris_file(tmp_path / "trials.ris"))
    press(page, "Upload")
    page.get_by_text("90 documents in trials.ris").wait_for()
    expect(page.get_by_text("same DOI")).to_be_visible()

    # The preview follows the columns, and the keyboard stays where it was.
    doi = page.get_by_role("checkbox", name="doi")
    doi.press("Space")
    expect(page.locator("#preview")).to_contain_text("10.1000/d0", timeout=30_000)
    expect(doi).to_be_focused()
    doi.press("Space")
    expect(page.locator("#preview")).not_to_contain_text("10.1000/d0", timeout=30_000)
    press(page, "Continue", "link")

    page.get_by_label("Study name").fill("trials")
    for number, (name, description) in enumerate(planted.ASPECTS.items()):
        if number:
            press(page, "Add another aspect")
        page.get_by_label("Aspect name").last.fill(name)
        page.get_by_label("Description").last.fill(description)
    press(page, "Try the description")
    page.locator("mark", has_text="We saw").first.wait_for()
    press(page, "Start the study")
    page.get_by_text("The documents are ready to learn from.").wait_for()


def explore(page):
    press(page, "Map", "link")
    page.get_by_label("Colour by").select_option("year")
    expect(page.locator("#legend")).to_contain_text("2000 to", timeout=30_000)
    drawing = page.locator(".map svg")
    drawing.press("+")
    expect(drawing).to_have_attribute("viewBox", "100 66 800 528")
    press(page, "Show all")
    dot = page.locator("#dots path").last.bounding_box()
    page.mouse.click(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
    page.get_by_role("heading", name="Document d").wait_for()

    press(page, "Documents", "link")
    page.get_by_label("Tick d1", exact=True).check()
    press(page, "Rank by the ticked ones")
    references = rispy.loads(downloaded(page, "Download RIS").read_text())
    assert (len(references), references[0]["doi"]) == (90, "10.1000/d1")


def test_an_admin_goes_from_a_ris_file_to_an_encoder_with_no_terminal(browser, site, tmp_path):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(180_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.goto(site)
        page.get_by_label("Password").fill("correct-horse")
        page.keyboard.press("Enter")
        start_study(page, tmp_path)

        press(page, "Copy")
        landing = page.get_by_label("Landing page").input_value()
        press(page, "Annotators", "link")
        page.get_by_label("Email address").press("ControlOrMeta+v")
        expect(page.get_by_label("Email address")).to_have_value(landing)
        page.get_by_label("File of judgments").set_input_files(judgments_file(tmp_path / "judgments.csv"))
        press(page, "Import")
        page.get_by_text("Added 200 judgments").wait_for()

        press(page, "Overview", "link")
        press(page, "Retrain")
        page.get_by_text(re.compile(r"Version \d+ went live\.")).wait_for()
        press(page, "Export")
        zipfile.ZipFile(downloaded(page, "Download release 1")).extractall(tmp_path / "export")
        explore(page)
    assert faults == []

    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(str(tmp_path / "export" / "colour"), trust_remote_code=True)
    assert (
        planted.unseen_auc(lambda texts: encoder.encode([f"The paint\n{t}" for t in texts]), "colour") > 0.9
    )
