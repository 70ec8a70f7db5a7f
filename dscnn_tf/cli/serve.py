"""Usage: dscnn serve [flags]

Answers POST /predict, whose body is an image, with its poses. The page at / shows poses live, from the
camera or from a dropped video or photo."""

from absl import flags

from dscnn_tf.cli.options import define_settings, given
from dscnn_tf.cli.predictor_flags import define_predictor, load_predictor
from dscnn_tf.prediction.tracking.tracker import TrackSettings
from dscnn_tf.serving.settings import ServeSettings


def define(values: flags.FlagValues) -> None:
    define_predictor(values)
    define_settings(values, ServeSettings, TrackSettings)


def run(values: flags.FlagValues, rest: list[str]) -> None:
    settings = ServeSettings(**given(values, ServeSettings))
    tracking = TrackSettings(**given(values, TrackSettings))

    from dscnn_tf.serving.server import listen, serve

    with listen(settings) as listener:
        serve(load_predictor(values), settings, tracking, listener)
