"""Keeping to the caps. A request is charged at its most before it is sent, and put right afterwards."""

from annotator.store.language_models import LanguageModel
from annotator.study.language_model.prompts import MOST_REPLY_TOKENS, Prompt
from annotator.study.language_model.replies import Completion, EndpointError


def cap_in_the_way(model: LanguageModel, prompt: Prompt) -> str:
    """Empty if the prompt may be sent."""
    if model.questions >= model.most_questions:
        return f"It has reached its cap of {model.most_questions:,} questions. Raise the cap to go on."
    if model.tokens + prompt.tokens + MOST_REPLY_TOKENS > model.most_tokens:
        return f"Another question could pass its cap of {model.most_tokens:,} tokens. Raise the cap to go on."
    return ""


def charge(model: LanguageModel, prompt: Prompt) -> None:
    model.questions += 1
    model.tokens += prompt.tokens + MOST_REPLY_TOKENS


def settle(model: LanguageModel, prompt: Prompt, outcome: Completion | EndpointError) -> None:
    if isinstance(outcome, Completion):
        model.tokens = max(0, model.tokens + outcome.tokens - prompt.tokens - MOST_REPLY_TOKENS)
    elif not outcome.may_be_billed:
        model.questions = max(0, model.questions - 1)
        model.tokens = max(0, model.tokens - prompt.tokens - MOST_REPLY_TOKENS)
