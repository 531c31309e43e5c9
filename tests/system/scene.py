"""A study in a real Label Studio, with the loop turned by hand."""

from itertools import count

from sqlalchemy import select

from annotator.installation.health import health_of, label_studio_part, learning_part
from annotator.labelstudio.links import annotator_links
from annotator.loop import Loop
from annotator.store.ledger import Judgment
from annotator.study.records.judgments import current
from annotator.study.records.studies import find_study
from benchmarks.rig.servers import LabelStudioUser, project_of

people = count()


class Scene:
    def __init__(self, workspace):
        self.workspace = workspace
        self.turn()
        self.ann = self.join()

    @property
    def study(self):
        return find_study(self.workspace, "planted")

    @property
    def project(self):
        return project_of(annotator_links(self.workspace, self.study)[0].invitation)

    def join(self):
        invitation = annotator_links(self.workspace, self.study)[0].invitation
        return LabelStudioUser(invitation, f"person{next(people)}@example.com")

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
