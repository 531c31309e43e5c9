"""A mock of a chat endpoint, which answers about the planted corpus and fails as it is told to."""

import json
import threading
from contextlib import contextmanager

from werkzeug import Request, Response
from werkzeug.serving import make_server

from annotator.store.enums import ModelState
from annotator.study.language_model.annotating import annotate
from annotator.study.language_model.connection import Caps, connect, switch
from annotator.study.language_model.standing import standing_of
from benchmarks.rig.planted import CLASSES, true_answer

KEY = "sk-a-secret-of-the-tests"
TOKENS = 100


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return reply(200, {"choices": [choice], "usage": {"total_tokens": TOKENS}})


def verdict(answer, sure=True, reason="They are of one kind."):
    return completion(json.dumps({"reason": reason, "answer": answer, "sure": sure}))


def reply(status, body):
    return Response(json.dumps(body), status, {"retry-after-ms": "1"}, mimetype="application/json")


def failure(status, message="No.", **fields):
    return reply(status, {"error": {"message": message, **fields}})


def truthfully(aspect, texts):
    if isinstance(texts, list):
        return completion(json.dumps({"name": next(word for word in CLASSES[aspect] if word in texts[0])}))
    return verdict(true_answer(aspect, *texts.values()))


class ChatServer:
    def __init__(self):
        self.url, self.requests, self.headers, self.respond = "", [], [], truthfully

    def __call__(self, environ, start_response):
        request = Request(environ)
        self.requests.append(body := request.get_json())
        self.headers.append(request.headers)
        aspect = next(name for name in CLASSES if f"The aspect is {name}:" in body["messages"][0]["content"])
        return self.respond(aspect, json.loads(body["messages"][-1]["content"]))(environ, start_response)

    def work(self, workspace, study, state=ModelState.ANSWERING, **caps):
        """Connect the study, do what a worker would, and return how the model stands."""
        connect(workspace, study, self.url, "mock", KEY, Caps(**caps))
        switch(workspace, study, state)
        annotate(workspace, study)
        return standing_of(workspace, study).connected


@contextmanager
def chat_server():
    server = make_server("127.0.0.1", 0, mock := ChatServer(), threaded=True)
    mock.url = f"http://127.0.0.1:{server.port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield mock
    server.shutdown()
    server.server_close()
