"""Choosing Beam's runner, from the flags that the user passes on to Beam."""

import argparse
import difflib
from collections.abc import Sequence
from typing import NoReturn

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners import create_runner

from dscnn_tf import cores
from dscnn_tf.errors import InputError, require

_DASK = "apache_beam.runners.dask.dask_runner.DaskRunner"  # Beam knows this runner only by its full name.


def new_pipeline(beam_flags: Sequence[str], shards: int) -> beam.Pipeline:
    """An empty pipeline. Without `--runner` it runs here, because Beam's default one downloads a program."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--runner")
    name = _parse(parser, beam_flags)[0].runner
    given = [flag.partition("=")[0] for flag in beam_flags]
    dask = name is not None and name.lower().endswith(("dask", "daskrunner"))
    for flag in given:
        require(dask or not flag.startswith("--dask_"), f"{flag}: needs --runner=DaskRunner.")

    defaults = []
    if name is None:
        workers = min(cores.COUNT, shards) if shards > 2 else 1
        mode = "multi_threading" if workers > 1 else "in_memory"  # The work is OpenCV's, which frees the GIL.
        name, defaults = "FnApiRunner", [f"--direct_running_mode={mode}", f"--direct_num_workers={workers}"]
    elif dask and "--dask_npartitions" not in given:
        defaults = ["--dask_partition_size=1"]  # Beam would give all the shards to one worker.
    runner = _DASK if dask else name
    try:
        create_runner(runner)  # Importing a runner adds its flags to Beam's.
        _check(beam_flags)
        return beam.Pipeline(options=PipelineOptions([*defaults, *beam_flags, f"--runner={runner}"]))
    except InputError:
        raise
    except (ValueError, ImportError) as error:
        hint = ' Dask comes with `pip install ".[dask]"` in a clone.' if dask else ""
        raise InputError(f"--runner={name}: {error}{hint}") from error


def _check(beam_flags: Sequence[str]) -> None:
    """Refuses what Beam's own parser cannot read. Beam itself would go on without it."""
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    if unknown := _parse(parsers[0], beam_flags)[1]:
        flag = unknown[0].partition("=")[0]
        close = difflib.get_close_matches(flag, parsers[0]._option_string_actions, n=1, cutoff=0.85)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise InputError(f"{flag}: not a flag of dscnn or Beam.{hint}")


def _parse(parser: argparse.ArgumentParser, flags: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """`parse_known_args`, with one line for a bad value instead of the usage of every flag."""

    def refuse(message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')}.")

    parser.error = refuse  # type: ignore[method-assign]
    return parser.parse_known_args(flags)
