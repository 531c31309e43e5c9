"""A study in a real Label Studio, with the loop turned by hand."""

from itertools import count
from urllib.parse import urljoin

import httpx
from sqlalchemy import select

from annotator.installation.health import health_of, label_studio_part, learning_part
from annotator.labelstudio.links import annotator_links
from annotator.loop import Loop
from annotator.store.ledger import Judgment
from annotator.study.records.held_changes import waiting_changes
from annotator.study.records.judgments import current
from annotator.study.records.studies import find_study
from benchmarks.rig.servers import LabelStudioUser, project_of

people = count()


class Scene:
    def __init__(self, workspace):
        self.workspace = workspace
        with workspace.write() as session:
            session.execute(Judgment.__table__.delete())
        self.turn()
        self.ann = self.join()

    @property
    def study(self):
        return find_study(self.workspace, "planted")

    @property
    def project(self):
        return project_of(annotator_links(self.workspace, self.study)[0].invitation)

    @property
    def owner(self):
        settings = self.workspace.settings
        headers = {"Authorization": f"Token {settings.label_studio_token.get_secret_value()}"}
        return httpx.Client(base_url=settings.label_studio_url, headers=headers, trust_env=False, timeout=60)

    def tasks(self):
        """All of the first project's, as its owner sees them."""
        query = {"project": self.project, "fields": "all", "page_size": 1000}
        return self.owner.get("/api/tasks/", params=query).raise_for_status().json()["tasks"]

    def waiting(self):
        with self.workspace.read() as session:
            return waiting_changes(session, self.study)

    def join(self, study=None):
        invitation = annotator_links(self.workspace, study or self.study)[0].invitation
        return LabelStudioUser(invitation, f"person{next(people)}@example.com")

    def open_tab(self, context):
        """Ann's, on a question."""
        link = annotator_links(self.workspace, self.study)[0].tasks
        cookies = self.ann.http.cookies.jar
        context.add_cookies([{"name": c.name, "value": c.value, "url": urljoin(link, "/")} for c in cookies])
        page = context.new_page()
        page.goto(link)
        page.locator(".aw-row label").first.wait_for(timeout=90_000)
        return page

    def turn(self):
        """With a new `Loop`, as after a restart: it polls and audits every project."""
        Loop(self.workspace).turn()
        health = health_of(self.workspace)
        assert (
            health[label_studio_part(self.study.label_studio_id)].problem,
            health[learning_part(self.study.id)].problem,
        ) == ("", "")

    def ledger(self):
        with self.workspace.read() as session:
            return session.scalars(select(Judgment.answer).order_by(Judgment.id)).all()

    def standing(self):
        with self.workspace.read() as session:
            return sorted(session.scalars(current(Judgment.answer)))

    def task(self):
        return self.ann.next_task(self.project)
