"""A folder of overlays or frames, which may also hold the user's own files."""

import contextlib
import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from dscnn_tf.artifacts import remove_partials, replacing
from dscnn_tf.errors import InputError, require
from dscnn_tf.geometry import Image
from dscnn_tf.media.images import write_image
from dscnn_tf.ownership import Ledger
from dscnn_tf.paths import fold
from dscnn_tf.prediction.files.sources import Source


class Pictures:
    """Writes each file whole or not at all, and never over one that dscnn did not write."""

    def __init__(self, folder: Path) -> None:
        require(not folder.is_file(), f"{folder}: is a file. A folder of that name is needed.")
        self.folder, self._ledger = folder, Ledger(folder)

    def check(self, names: Iterable[Path], sources: Sequence[Source], overwrite: bool) -> None:
        """Refuses, before any work, the names that could not be written."""
        inputs = {_identity(source.path) for source in sources if source.path.exists()}
        for name in names:
            if (target := self.folder / name).exists():
                require(_identity(target) not in inputs, f"{target}: is an input. Write to another folder.")
            self._ledger.require_ours(name.as_posix())
            require(
                overwrite or not target.exists(),
                f"{target}: exists. Write to another folder, or pass --overwrite.",
            )

    def tidy(self, names: Iterable[Path]) -> None:
        """Removes what a killed run left half-written under these names."""
        remove_partials(self.folder / name for name in names)

    def write_photo(self, name: Path, image: Image) -> None:
        with self._writing(name) as partial:
            write_image(partial, image)

    def copy(self, name: Path, original: Path) -> None:
        with original.open("rb") as source, self._writing(name) as partial, partial.open("wb") as target:
            shutil.copyfileobj(source, target)

    @contextlib.contextmanager
    def video(self, name: Path, rate: Fraction) -> Iterator[Callable[[Image, float, float], None]]:
        """Yields what adds an image to the video `name`, given its time and its duration.

        After a damaged input it holds all the frames that can be read. After Ctrl-C or a refusal, those done
        so far are kept as NAME.unfinished.mp4, until a later run finishes.
        """
        from dscnn_tf.media.video import DamagedVideo, VideoWriter

        short = name.with_suffix(f".unfinished{name.suffix}")
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        writer, started = VideoWriter(self.folder / name, rate), False

        def add(image: Image, time: float, duration: float) -> None:
            nonlocal started
            writer.write(image, time, duration)
            started = True

        def keep(as_name: Path) -> None:
            if started:
                with self._writing(as_name) as partial:
                    writer.close(partial)

        def finish() -> None:
            keep(name)
            if started and self._ledger.owns(short.as_posix()):
                (self.folder / short).unlink()

        try:
            yield add
        except DamagedVideo:
            finish()
            raise
        except KeyboardInterrupt, InputError:
            with contextlib.suppress(InputError, OSError):
                keep(short)
            raise
        else:
            finish()
        finally:
            writer.discard()

    @contextlib.contextmanager
    def _writing(self, name: Path) -> Iterator[Path]:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / name) as partial:
            yield partial
            self._ledger.require_ours(name.as_posix())
            self._ledger.add(name.as_posix(), partial)


def overlay_names(sources: Sequence[Source]) -> dict[Source, Path]:
    """The source's own name, with the suffix of a format that is written."""

    def name(source: Source) -> Path:
        kept = source.name.suffix.lower() in (".jpg", ".jpeg", ".png")
        return source.name if kept else source.name.with_suffix(".mp4" if source.is_video else ".jpg")

    return dict(zip(sources, numbered(map(name, sources)), strict=True))


def numbered(names: Iterable[Path]) -> Iterator[Path]:
    """Each name, with a number added if an earlier one is the same to macOS or Windows."""
    taken: set[str] = set()
    for name in names:
        options = itertools.chain([name], (name.with_stem(f"{name.stem}-{n}") for n in itertools.count(2)))
        free = next(option for option in options if fold(str(option)) not in taken)
        taken.add(fold(str(free)))
        yield free


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
