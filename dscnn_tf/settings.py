"""Settings are frozen dataclasses whose fields carry their own help, so that each is also a flag."""

import dataclasses
from typing import Any

from dscnn_tf.errors import require


def setting(
    default: Any, about: str, *, low: float | None = None, high: float | None = None, of: Any = None
) -> Any:
    """A dataclass field with its help, and its bounds (inclusive) or the choices it is one `of`."""
    return dataclasses.field(default=default, metadata={"about": about, "low": low, "high": high, "of": of})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Checks each field against its bounds or choices."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, rule = getattr(self, field.name), field.metadata
            if value is None:  # Something else decides.
                continue
            if isinstance(value, list):  # As JSON gives it.
                object.__setattr__(self, field.name, value := tuple(value))
            require(value != (), f"--{field.name}: needs at least one number.")
            for item in value if isinstance(value, tuple) else [value]:
                flag = f"--{field.name}={item}"
                require(
                    rule["low"] is None or item >= rule["low"], f"{flag}: must be at least {rule['low']}."
                )
                require(
                    rule["high"] is None or item <= rule["high"], f"{flag}: must be at most {rule['high']}."
                )
                require(not rule["of"] or item in rule["of"], f"{flag}: must be one of {rule['of']}.")
