"""The errors that users see. Each message names the cause and, where there is one, the fix."""

NO_MEMORY = "There is not enough memory for this. Free some, or split the input into smaller parts."


class AspectwiseError(Exception):
    """Something that the user can put right."""


class InputError(AspectwiseError):
    """A file, an option or a request cannot be used as it is."""


class LimitError(InputError):
    """An input is past a stated limit."""


class NotFoundError(AspectwiseError):
    """There is no such study, aspect, document or version."""


class ConflictError(AspectwiseError):
    """The request is sound, but the present state does not allow it."""


class ServiceError(AspectwiseError):
    """A server or a download that we depend on failed."""


class BackboneError(ServiceError):
    """A backbone could not be downloaded or loaded."""
