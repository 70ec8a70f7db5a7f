"""Usage: dscnn serve [flags]

Answers POST /predict, whose body is an image, with its poses. The page at / shows them on a dropped photo."""

import importlib.util

from absl import flags

from dscnn_tf.cli.options import define_settings, given
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.errors import require
from dscnn_tf.serving.settings import ServeSettings


def define(values: flags.FlagValues) -> None:
    define_predictor(values)
    define_settings(values, ServeSettings)


def run(values: flags.FlagValues, rest: list[str]) -> None:
    settings = ServeSettings(**given(values, ServeSettings))
    require(
        all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))),
        'serving needs FastAPI and uvicorn. In a clone of dscnn-tf: pip install ".[serve]"',
    )

    from dscnn_tf.serving.server import listen, serve

    with listen(settings) as listener:
        serve(load_predictor(values), settings, listener)
