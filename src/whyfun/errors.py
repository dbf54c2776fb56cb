"""The error that a user can fix."""


class InputError(ValueError):
    """A mistake in a file or an argument. The message names the culprit and the remedy."""
