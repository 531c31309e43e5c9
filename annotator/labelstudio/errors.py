"""What can go wrong in a call to Label Studio."""

from trainer.errors import ServiceError


class LabelStudioError(ServiceError):
    pass


class Gone(LabelStudioError):
    """Label Studio no longer has the project, the task or the account."""


class Invalid(LabelStudioError):
    """Label Studio will not take what we sent, and sending it again will not help."""
