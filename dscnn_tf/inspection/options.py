"""What an inspection shows. Light to import, as it makes flags."""

from dataclasses import dataclass

from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class InspectionOptions(Settings):
    people: int = setting(200, "The training people whose patches are counted (Figure 3).", low=1)
    scored: int = setting(1000, "The most held-out people that each --run scores.", low=1)
    pairs: int = setting(32, "The sliding windows scored for each of them (Table 2).", low=1, high=256)
    unit: int = setting(0, "The unit of F7 whose most exciting pairs are shown (Figure 7).", low=0)
    overwrite: bool = setting(False, "Replace an earlier inspection in that folder.")
