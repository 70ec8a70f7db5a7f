"""Flags made from settings classes, and the checks that commands share."""

import dataclasses
from pathlib import Path
from typing import Any

from absl import flags

from dscnn_tf.errors import InputError, require
from dscnn_tf.settings import Settings

_DEFINE: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    type(None): flags.DEFINE_float,
    tuple: flags.DEFINE_list,
}


def define_settings(values: flags.FlagValues, *classes: type[Settings]) -> None:
    """Defines a flag for each field."""
    for field in (field for settings in classes for field in dataclasses.fields(settings)):
        default: Any = field.default
        choices = f" One of: {', '.join(field.metadata['of'])}." if field.metadata["of"] else ""
        shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
        _DEFINE[type(default)](field.name, shown, field.metadata["about"] + choices, flag_values=values)


def given(values: flags.FlagValues, *classes: type[Settings]) -> dict[str, Any]:
    """The fields of settings classes that the command line set."""
    names = [field.name for settings in classes for field in dataclasses.fields(settings)]
    chosen = {name: values[name].value for name in names if values[name].present}
    for name, value in chosen.items():
        if isinstance(value, list):
            try:
                chosen[name] = tuple(map(float, value))
            except ValueError:
                raise InputError(
                    f"--{name}={','.join(value)}: must be numbers, with commas between."
                ) from None
    return chosen


def required_path(values: flags.FlagValues, name: str) -> Path:
    require(values[name].value, f"--{name} is required. {values[name].help}")
    return Path(str(values[name].value)).expanduser()
