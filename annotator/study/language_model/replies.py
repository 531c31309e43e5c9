"""What can come of a request to a language model."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic

from annotator.study.language_model.prompts import Filled, Prompt
from trainer.errors import ServiceError


@dataclass(frozen=True)
class Completion(Generic[Filled]):
    tokens: int
    reply: Filled | None = None
    problem: str = ""
    """Why there is no reply. It concerns this request only."""


class EndpointError(ServiceError):
    """No request would get through now."""

    def __init__(self, message: str, rest: timedelta | None = None, may_be_billed: bool = False) -> None:
        """It is worth trying again after `rest`. Without one, an admin has to put it right."""
        super().__init__(message)
        self.rest, self.may_be_billed = rest, may_be_billed


Chat = Callable[[Prompt], Completion]
"""It may be called from several threads at once."""
