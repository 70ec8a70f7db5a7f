"""Picks the subcommand, parses its flags, and turns a user's mistake into one line."""

import importlib
import logging
import os
import sys

from absl import flags

from dscnn_tf import __version__, extras
from dscnn_tf.errors import InputError, require, writing

COMMANDS = {
    "predict": "Find poses in photos, folders and videos",
    "label": "Write model-labelled COCO annotations for photos and video frames",
    "serve": "Answer HTTP requests with poses",
    "evaluate": "Score a model or a predictions file against labels",
    "preprocess": "Turn labelled photos into TFRecords",
    "inspect": "Show what a set of records holds",
    "train": "Train a network on records, or resume training",
    "export": "Write a trained network as a SavedModel, a LiteRT model or an ONNX model",
}
_NEEDS = {  # The extra without which a command cannot run.
    "serve": "serve",
    **dict.fromkeys(("evaluate", "preprocess", "inspect", "train", "export"), "train"),
}


def run(argv: list[str]) -> int:
    """Runs a command line, less the program's name, and returns its exit status.

    A command's module has a docstring (its usage), `define(flag_values)` and `run(flag_values, rest)`, which
    returns an exit status or None. `rest` is what the flags left; a module takes some only if it sets `TAKES`
    to "paths", or to "flags" for flags that it passes on.
    """
    try:
        with writing("standard output"):
            status = _dispatch(argv)
            sys.stdout.flush()
        return status
    except (InputError, flags.Error) as error:
        return _fail(str(error), 2)
    except ModuleNotFoundError as error:
        if not (advice := extras.advice(str(error.name))):
            raise
        return _fail(advice, 2)
    except BrokenPipeError:
        _drop_output()
        return 141
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)


def _fail(message: str, status: int) -> int:
    print(f"dscnn: {' '.join(message.splitlines())}", file=sys.stderr)
    return status


def _drop_output() -> None:
    """Discards what standard output could not take, or the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help", "help"):
        notes = {name: f" (needs the `{extra}` extra)" for name, extra in _NEEDS.items()}
        lines = "\n".join(f"  {name:<11} {about}{notes.get(name, '')}" for name, about in COMMANDS.items())
        print(f"Usage: dscnn COMMAND [flags]\n\n{lines}\n\n`dscnn COMMAND --help` lists a command's flags.")
        return 0 if argv else 2
    if argv[0] == "--version":
        print(__version__)
        return 0
    return _run_command(argv[0], argv[1:])


def _run_command(name: str, arguments: list[str]) -> int:
    require(name in COMMANDS, f"no command `{name}`. There are: {', '.join(COMMANDS)}.")
    if name in _NEEDS:
        extras.require_extra(_NEEDS[name], f"`dscnn {name}`")
    command = importlib.import_module(f"dscnn_tf.cli.{name}")
    values = flags.FlagValues()
    command.define(values)
    if {"-h", "--help"} & set(arguments):
        listed = "\n".join(str(values).splitlines()[2:]).split("\nabsl.flags:")[0]
        print(f"{command.__doc__}\n{listed}\n  --flagfile: Read flags from this file, one a line.")
        return 0
    beam = logging.getLogger("apache_beam")  # It logs the traceback of each failure that it then raises.
    beam.handlers, beam.propagate = [logging.NullHandler()], False
    takes = getattr(command, "TAKES", None)
    rest = values([name, *arguments], known_only=takes == "flags")[1:]
    require(takes or not rest, f"`dscnn {name}` takes only flags, not `{' '.join(rest)}`.")
    with writing(getattr(values, "output", None) or "standard output"):
        return command.run(values, rest) or 0


def main() -> None:
    sys.exit(run(sys.argv[1:]))
