"""Which projects make up each study, and who takes part in it.

Aspectwise publishes the studies, which are kept as files. Membership is a Django group for each study.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from secrets import compare_digest, token_hex

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import transaction
from projects.models import Project
from users.models import User

FOLDER = Path(settings.BASE_DATA_DIR) / "aspectwise"


@dataclass(frozen=True)
class Study:
    key: str
    name: str
    invitation: str
    projects: list[int]
    """The first is where its annotators go by default."""

    @property
    def members(self) -> Group:
        return Group.objects.get(name=self.key)

    @property
    def ended(self) -> Group:
        """Those whose access the admin ended. No invitation lets them back in."""
        return Group.objects.get(name=f"{self.key} ended")

    def admit(self, user: User) -> None:
        if not self.ended.user_set.contains(user):
            self.members.user_set.add(user)

    def set_access(self, user: User, allowed: bool) -> None:
        with transaction.atomic():
            (self.ended if allowed else self.members).user_set.remove(user)
            (self.members if allowed else self.ended).user_set.add(user)


def publish(study: Study) -> None:
    """The first time, those who have answered in its projects become its members."""
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    draft = FOLDER / token_hex(8)
    draft.write_text(json.dumps(asdict(study)))
    draft.replace(FOLDER / f"{study.key}.json")
    with transaction.atomic():
        Group.objects.get_or_create(name=f"{study.key} ended")
        members, is_new = Group.objects.get_or_create(name=study.key)
        if is_new:
            members.user_set.set(User.objects.filter(annotations__project__in=study.projects).distinct())


def study_with_key(key: str) -> Study | None:
    return next(iter(_studies(Group.objects.filter(name=key))), None)


def studies_of(user: User) -> list[Study]:
    return _studies(user.groups.all())


def invited_to(token: str) -> Study | None:
    for study in _studies(Group.objects.all()):
        if compare_digest(token.encode(), study.invitation.encode()):
            # A deleted study has no projects left.
            return study if Project.objects.filter(id__in=study.projects).exists() else None
    return None


def _studies(groups) -> list[Study]:
    """A file without its group is left from another database, whose project ids mean nothing here."""
    found = []
    for name in groups.values_list("name", flat=True):
        with suppress(FileNotFoundError, ValueError, TypeError):  # Aspectwise soon publishes it again.
            found.append(Study(**json.loads((FOLDER / f"{name}.json").read_text())))
    return found
