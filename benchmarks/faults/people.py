"""Annotators who, as people do, try again until they are told that it worked, and remember what they said."""

import random
import time
from collections import defaultdict
from contextlib import suppress

import httpx

from benchmarks.rig import planted

SIDES = ("anchor", "left", "right")


def insist(action, seconds=400):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            if result := action():
                return result
        time.sleep(0.3)
    raise TimeoutError(f"{action} did not succeed in {seconds} s")


class Person:
    def __init__(self, name, seed):
        self.name, self.rng = name, random.Random(f"{seed} {name}")
        self.said = defaultdict(list)
        """By question, each answer in turn. None is a deletion."""
        self.tasks, self.editable = {}, []

    def work(self, count):
        for _ in range(count):
            aspect = self.rng.choice(list(planted.ASPECTS))
            key, task, texts = insist(lambda aspect=aspect: self.take(aspect))
            self.tasks[key] = task
            self.say(key, planted.true_answer(aspect, *texts), self.answer)
            if texts[0] in texts[1:]:  # To spoil attention questions would get them excluded.
                continue
            self.editable.append(key)
            key, dice = self.rng.choice(self.editable), self.rng.random()
            if last := self.said[key][-1]:
                if dice < 0.1:
                    self.say(
                        key, self.rng.choice([a for a in ("left", "tie", "right") if a != last]), self.change
                    )
                elif dice < 0.15 and self.can_delete:
                    self.say(key, None, self.change)

    def say(self, key, answer, how):
        insist(lambda: how(self.tasks[key], answer) or True)
        self.said[key].append(answer)


class ApiPerson(Person):
    can_delete = False

    def __init__(self, name, seed, client):
        super().__init__(name, seed)
        self.client = client

    def take(self, aspect):
        question = self.client.get(f"planted/aspects/{aspect}/next").raise_for_status().json()
        return question["id"], question["id"], [question[side]["text"] for side in SIDES]

    def answer(self, task, answer):
        self.client.put(f"planted/questions/{task}/answer", json={"answer": answer}).raise_for_status()

    change = answer


class LabelStudioPerson(Person):
    can_delete = True

    def __init__(self, seed, user, projects):
        super().__init__(user.email, seed)
        self.user, self.projects = user, projects
        self.id = user.call("GET", "/api/current-user/whoami").json()["id"]

    def take(self, aspect):
        task = self.user.next_task(self.projects[aspect])
        # A repeated request makes a copy of a task, and two answers to one question would be ambiguous.
        if task and self.tasks.get(task["data"]["screen"], task)["id"] != task["id"]:
            self.user.call("POST", f"/api/tasks/{task['id']}/annotations/", json={"result": []})
            return None
        return task and (task["data"]["screen"], task, [task["data"][side] for side in SIDES])

    def answer(self, task, answer):
        self.user.annotate(task, answer=answer)

    def change(self, task, answer):
        """An answer that was sent twice has two annotations."""
        for note in self.user.call("GET", f"/api/tasks/{task['id']}/annotations/").json():
            if note["completed_by"] == self.id:
                body = {"json": {"result": self.user.result(answer=answer)}} if answer else {}
                self.user.call("PATCH" if answer else "DELETE", f"/api/annotations/{note['id']}/", **body)
