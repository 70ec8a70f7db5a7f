"""`python -m tests.installs EXTRAS COMMAND...` runs commands as if only those extras were installed.

EXTRAS has commas between, and is empty for the base install. It prints each command's exit status and
standard error, as a line of JSON.
"""

import configparser
import contextlib
import io
import json
import shlex
import sys
from importlib import machinery, metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

SETUP = configparser.ConfigParser()
SETUP.read(Path(__file__).parents[1] / "setup.cfg")


def requirements(extra=""):
    """What setup.cfg lists for an extra, or for the base install."""
    lines = SETUP["options.extras_require"][extra] if extra else SETUP["options"]["install_requires"]
    return [Requirement(line) for line in lines.splitlines() if line]


def distributions(*extras):
    """The names of all that pip installs. Raises `PackageNotFoundError` if this environment lacks one."""
    waiting, seen = [each for extra in ("", *extras) for each in requirements(extra)], set()
    while waiting:
        wanted = waiting.pop()
        for extra in ("", *wanted.extras):
            if (key := (canonicalize_name(wanted.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, metadata.requires(wanted.name) or ())
                waiting += [
                    each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})
                ]
    return {name for name, _ in seen}


def packages(names):
    """The names that can be imported from these distributions."""
    files = (line for name in names for line in metadata.distribution(name).read_text("RECORD").splitlines())
    return {file.partition("/")[0].partition(".")[0] for file in files}


def keep_only(names):
    """Makes the packages of every other distribution impossible to find."""
    folders = {str(each.locate_file("")) for each in map(metadata.distribution, names)}
    kept = {"dscnn_tf", *packages(names)}

    class Finder(machinery.PathFinder):
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            if path is None and name not in kept:
                path = [folder for folder in sys.path if folder not in folders]
            return super().find_spec(name, path, target)

    sys.meta_path[sys.meta_path.index(machinery.PathFinder)] = Finder


def main(extras, *commands):
    keep_only(distributions(*filter(None, extras.split(","))))
    from dscnn_tf.cli.main import run

    for command in commands:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
            status = run(shlex.split(command))
        print(json.dumps([status, errors.getvalue()]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
