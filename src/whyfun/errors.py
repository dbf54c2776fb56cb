"""The error that a user can fix."""


class InputError(ValueError):
    """A mistake in a file or an argument. The message names the culprit and the remedy."""


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f'{feature} needs the "{extra}" extra. In whyfun\'s checkout, run '
        f'`uv tool install ".[{extra}]"`, or `pip install ".[{extra}]"`.'
    )
