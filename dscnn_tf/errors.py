"""The one exception that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input. Its message is one line: the file, the value and the way out."""


def require(condition: object, message: str) -> None:
    """Raises an `InputError` unless the condition holds."""
    if not condition:
        raise InputError(message)
