"""Who is in a video: which newcomer gets which number, and who is forgotten."""

import math

from dscnn_tf.geometry import Image
from dscnn_tf.prediction.candidates import Candidate
from dscnn_tf.prediction.tracking.matching import FAR, match
from dscnn_tf.prediction.tracking.track import Track


class Roster:
    """The tracks, in sight or lost. `most` and `patience` are the settings `subjects` and `forget_after`."""

    def __init__(self, most: int, patience: float) -> None:
        self.tracks: list[Track] = []  # By their numbers, and then the newcomers.
        self._most, self._patience = most, patience
        self._count, self._looked = 0, -math.inf

    @property
    def in_sight(self) -> list[Track]:
        return [track for track in self.tracks if not track.lost]

    @property
    def has_room(self) -> bool:
        """Whether anyone could be added to those in sight."""
        return not 0 < self._most <= sum(track.number > 0 for track in self.in_sight)

    def forget(self, time: float) -> None:
        """Call it before each look for the subjects. Whoever is lost is sought at least once."""

        def remembered(track: Track) -> bool:
            recent = track.seen >= self._looked or time - track.seen <= self._patience
            return bool(track.number and (self._most or recent))

        self.tracks = [track for track in self.tracks if not track.lost or remembered(track)]
        self._looked = time

    def admit(self, image: Image, newcomers: list[Track], time: float) -> list[int]:
        """Gives each newcomer the track of a lost subject whom they resemble, or a new number, or else 0."""
        numbers = [0] * len(newcomers)

        def return_to_lost(limit: float) -> None:
            lost = [track for track in self.tracks if track.lost and track.number]
            boxes = {n: each.pose.box for n, each in enumerate(newcomers) if not numbers[n]}
            for n, track in match(lost, image, boxes, time, limit).items():
                track.anchor(image, newcomers[n].pose, time)
                numbers[n] = track.number

        self.tracks = [track for track in self.tracks if track not in newcomers]
        return_to_lost(FAR)
        for n, track in enumerate(newcomers):
            if not numbers[n] and not 0 < self._most <= self._count:
                self._count = numbers[n] = track.number = self._count + 1
                self.tracks.append(track)
        return_to_lost(math.inf)  # Anyone who is left is in a closed arena, where nobody can be new.
        self.tracks.sort(key=lambda track: track.number or math.inf)
        return numbers

    def number(self, image: Image, found: list[Candidate], time: float) -> list[int]:
        """A number for each of the poses in the boxes that a user gives, all of which are believed."""
        for track in self.tracks:
            track.lost |= track.seen < self._looked
        self.forget(time)
        known = [track for track in self.tracks if track.number]
        owners = match(known, image, {n: pose.box for n, pose in enumerate(found)}, time, FAR)
        for track in self.tracks:
            track.lost = True
        for n, track in owners.items():
            track.anchor(image, found[n], time)
        others = [Track(image, pose, time) for n, pose in enumerate(found) if n not in owners]
        new = iter(self.admit(image, others, time))
        return [owners[n].number if n in owners else next(new) for n in range(len(found))]
