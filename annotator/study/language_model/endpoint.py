"""An OpenAI-compatible chat endpoint. Its library takes a second to import, so this module is loaded late."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import openai
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from annotator.store.language_models import LanguageModel
from annotator.study.language_model.prompts import (
    MOST_REPLY_TOKENS,
    Filled,
    Prompt,
    estimated_tokens,
    one_line,
)
from annotator.study.language_model.replies import Chat, Completion, EndpointError

TIMEOUT_SECONDS, RETRIES = 120, 2
REST = timedelta(minutes=1)
ABOUT_THE_REQUEST = (400, 413, 422)
"""Statuses such as that of a text that is too long, or that a filter stopped."""
WRAPPING = re.compile(r"\A(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\Z", re.S)
"""What a server that does not enforce the schema lets a model put around its JSON."""
QUOTED = 200


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    total_tokens: NonNegativeInt = Field(0, le=10**7)


class _Body(BaseModel):
    """The library builds its own types without validating them."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@contextmanager
def chat_with(model: LanguageModel, key: str) -> Iterator[Chat]:
    """Texts go to its address and no other: no redirect is followed, and no proxy sees them in the clear."""
    http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=model.url.startswith("https:"))
    with openai.OpenAI(
        base_url=model.url,
        api_key=key or "none",  # Or the library would send the environment's.
        default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
        timeout=TIMEOUT_SECONDS,
        max_retries=RETRIES,
        http_client=http,
    ) as client:
        yield _Endpoint(client, model, key).complete


@dataclass
class _Endpoint:
    client: openai.OpenAI
    model: LanguageModel
    key: str
    temperature: Any = 0

    def complete(self, prompt: Prompt[Filled]) -> Completion[Filled]:
        url, temperature = self.model.url, self.temperature
        schema = {"name": prompt.form.__name__, "strict": True, "schema": prompt.form.model_json_schema()}
        try:
            response = self.client.chat.completions.with_raw_response.create(  # type: ignore[call-overload]
                model=self.model.name,
                messages=prompt.messages,
                response_format={"type": "json_schema", "json_schema": schema},
                max_completion_tokens=MOST_REPLY_TOKENS,
                temperature=temperature,
            )
            return self._read(prompt, _Body.model_validate_json(response.content))
        except ValidationError:
            raise EndpointError(
                f"{url} does not answer as a chat endpoint. Most addresses end in /v1."
            ) from None
        except openai.APITimeoutError:
            raise EndpointError(f"{url} gave no reply in {TIMEOUT_SECONDS} seconds.", REST, True) from None
        except openai.APIConnectionError:
            raise EndpointError(f"{url} cannot be reached.", REST) from None
        except openai.APIStatusError as error:
            if error.param == "temperature" and temperature == 0:  # Reasoning models allow only their own.
                self.temperature = openai.omit
                return self.complete(prompt)
            return self._refused(error)

    def _read(self, prompt: Prompt[Filled], body: _Body) -> Completion[Filled]:
        choice = body.choices[0]
        text = self._without_key(choice.message.content or "").strip()
        tokens = (body.usage and body.usage.total_tokens) or prompt.tokens + estimated_tokens(text)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return Completion(tokens, problem="The model refused to answer.")
        try:
            return Completion(tokens, prompt.form.model_validate_json(WRAPPING.sub("", text)))
        except ValidationError:
            if choice.finish_reason == "length":
                return Completion(tokens, problem="The reply was cut off before its answer.")
            return Completion(tokens, problem="The reply was not one of the allowed answers.")

    def _refused(self, error: openai.APIStatusError) -> Completion:
        url, status = self.model.url, error.status_code
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        said = f"({status}: {one_line(self._without_key(str(body or '')), QUOTED) or 'no reason given'})"
        if status in ABOUT_THE_REQUEST:
            return Completion(0, problem=f"The server refused the request {said}.")
        if status in (401, 403):  # Their messages tend to quote a part of the key.
            raise EndpointError(f"{url} refused the key ({status}).") from None
        if status == 429 and error.code != "insufficient_quota":
            raise EndpointError(f"{url} is limiting the rate of requests.", REST) from None
        if status >= 500 or status == 408:
            raise EndpointError(f"{url} failed {said}.", REST) from None
        if status < 400:
            raise EndpointError(f"{url} redirects to another address, to which no text is sent.") from None
        hint = " Check the model's name, and the address: most end in /v1." if status == 404 else ""
        raise EndpointError(f"{url} refused {said}.{hint}") from None

    def _without_key(self, text: str) -> str:
        """A local server's key may be a plain word, which is no secret and may be a part of the reply."""
        return text.replace(self.key, "…") if len(self.key) >= 8 else text
