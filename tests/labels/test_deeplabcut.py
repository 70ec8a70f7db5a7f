import pickle
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.labels.tables import Numbers
from tests.labels.builders import JOINTS, NAMES, TABLE, deeplabcut, load, photo, refusal, write

GERMAN = TABLE.replace(",", ";").replace("50.5", "50,5")
FORMS = {
    "plain": TABLE,
    "byte-order mark, semicolons and decimal commas": "\ufeff" + GERMAN.replace("\n", "\r\n"),
    "quoted decimal commas": TABLE.replace("50.5", '"50,5"'),
    "tabs": TABLE.replace(",", "\t"),
    "Windows paths": TABLE.replace("/", "\\"),
    "an absolute Windows path": TABLE.replace("labeled-data/clip/", "D:\\mice\\labeled-data\\clip\\"),
    "a path in three cells": TABLE.replace("/", ",")
    .replace("scorer", "scorer,,")
    .replace("bodyparts", "bodyparts,,")
    .replace("coords", "coords,,"),
    "a title and empty rows": "My mice\n\n" + TABLE + ",,,,,,\n",
    "merged header cells": TABLE.replace("snout,snout", "snout,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_gives_the_same_labels(tmp_path, form):
    dataset = load(deeplabcut(tmp_path, FORMS[form]))
    (person,) = dataset.people
    assert (person.image, person.joints.tolist()) == (tmp_path / "labeled-data/clip/a.png", JOINTS)
    assert (dataset.skeleton.joints, dataset.framing) == (NAMES, "frame")


@pytest.mark.parametrize(
    "part", ["config.yaml", "labeled-data", "labeled-data/clip", "labeled-data/clip/CollectedData_me.csv"]
)
def test_any_part_of_a_project_can_be_named(tmp_path, part):
    assert load(deeplabcut(tmp_path) / part).people[0].image == tmp_path / "labeled-data/clip/a.png"


def test_empty_cells_are_unlabelled_and_an_empty_frame_is_counted(tmp_path):
    dataset = load(deeplabcut(tmp_path, TABLE.replace("10,20,30,40", ",,30,NaN") + "b.png,,,,,,\n"))
    np.testing.assert_array_equal(dataset.people[0].joints, [[np.nan] * 2, [np.nan] * 2, JOINTS[2]])
    assert dataset.skipped == {"no keypoints": 1}
    assert dataset.people[0].absent.tolist() == [True, True, False]


def test_the_configuration_gives_the_order_and_the_limbs(tmp_path):
    config = "bodyparts: [right_ear, left_ear, snout]\nskeleton: [[snout, left_ear], [bodypart1, objectA]]"
    dataset = load(deeplabcut(tmp_path, config=config))
    assert (dataset.people[0].joints.tolist(), dataset.skeleton.limbs) == (JOINTS[::-1], ((2, 1),))


def test_each_animal_of_a_frame_is_a_subject(tmp_path):
    table = """scorer,me,me,me,me,me,me
individuals,one,one,two,two,single,single
bodyparts,snout,snout,snout,snout,corner,corner
coords,x,y,x,y,x,y
a.png,1,2,3,4,5,6"""
    config = "multianimalproject: true\nbodyparts: MULTI!\nmultianimalbodyparts: [snout]"
    assert [p.joints.tolist() for p in load(deeplabcut(tmp_path, table, config)).people] == [
        [[1, 2]],
        [[3, 4]],
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.replace("50.5", "50,5"), "line 4 has 8 cells"),
        (TABLE.replace("50.5", "fifty"), "line 4 has `fifty`"),
        (GERMAN.replace(";10;", ";1.234;"), "one decimal mark"),
        (TABLE + "a.png,1,1,1,1,1,1", "line 5 labels a.png again"),
        (TABLE.replace("ear", "paw").replace("snout", "tail"), "lists the body parts snout, left_ear"),
        (TABLE + TABLE.replace("snout", "tail"), "line 6 starts a table with another header"),
        (TABLE.replace("clip/", "other/"), "`labeled-data/other/a.png` fits only"),
        (TABLE.replace("10,20,30,40,50.5,6", "0.1,0.2,0.3,0.4,0.5,0.6"), "are shares of the photo"),
        (TABLE.replace("10,20,30,40,50.5,6", "900,1,900,2,900,3"), "3 of its 3 keypoints lie outside"),
        (TABLE.replace("me,", "you,"), "its scorer is `me`"),
        (TABLE.replace("coords,x,y", "coords,x,x"), "one x and one y column"),
        (TABLE.partition("labeled-data")[0], "has no annotations"),
        ("a,b\n1,2", "has no heading `bodyparts`"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, table, cause):
    assert cause in refusal(deeplabcut(tmp_path, table))


def test_a_part_that_the_configuration_dropped_is_left_out_and_counted(tmp_path):
    dataset = load(deeplabcut(tmp_path, config="bodyparts: [snout, left_ear]"))
    assert (dataset.skeleton.joints, dataset.people[0].joints.tolist()) == (NAMES[:2], JOINTS[:2])
    assert dataset.skipped == {"point of `right_ear`, which the configuration does not list": 1}


def test_a_part_that_the_configuration_added_is_unknown(tmp_path):
    dataset = load(deeplabcut(tmp_path, config="bodyparts: [snout, 007, left_ear, right_ear]"))
    assert dataset.skeleton.joints == ("snout", "007", *NAMES[1:])
    np.testing.assert_array_equal(dataset.people[0].joints, [JOINTS[0], [np.nan] * 2, *JOINTS[1:]])
    assert not dataset.people[0].absent.any()


@pytest.mark.parametrize("point", ["-3,20", "0,0", "100,20", "10,300"])
def test_a_point_outside_the_frame_is_out_of_view(tmp_path, point):
    dataset = load(deeplabcut(tmp_path, TABLE.replace("10,20", point)))
    np.testing.assert_array_equal(dataset.people[0].joints, [[np.nan] * 2, *JOINTS[1:]])
    assert dataset.people[0].absent.tolist() == [True, False, False]
    assert dataset.skipped == {"point outside its frame": 1}


def second_video(root, scorer="me", table=TABLE):
    photo(root / "labeled-data/day.2/a.png")
    return write(root / f"labeled-data/day.2/CollectedData_{scorer}.csv", table.replace("clip", "day.2"))


@pytest.mark.parametrize(
    ("videos", "read"),
    [
        (["/videos/clip.mp4"], ["clip"]),
        (["D:\\videos\\day.2.avi", "gone.mp4"], ["day.2"]),
        (["gone.mp4"], ["clip", "day.2"]),
    ],
)
def test_only_listed_videos_count_unless_none_of_them_has_labels(tmp_path, videos, read):
    entries = "".join(f"\n  {video}:\n    crop: 0, 100, 0, 50" for video in videos)
    second_video(
        deeplabcut(tmp_path, config=f"bodyparts: [snout, left_ear, right_ear]\nvideo_sets:{entries}")
    )
    dataset = load(tmp_path)
    assert [person.image.parent.name for person in dataset.people] == read
    assert dataset.skipped["video that `video_sets` does not list"] == 2 - len(read)


@pytest.mark.parametrize(("name", "row"), [("you", "you"), ("me", "you"), ("me_old", "me")])
def test_another_scorers_labels_are_left_out_and_counted(tmp_path, name, row):
    second_video(deeplabcut(tmp_path), name, TABLE.replace(",me", f",{row}"))
    dataset = load(tmp_path)
    assert (len(dataset.people), dataset.skipped) == (1, {"another scorer": 1})


def test_a_copied_folder_that_labels_the_first_ones_frames_differently_is_refused(tmp_path):
    write(deeplabcut(tmp_path) / "labeled-data/copy/CollectedData_me.csv", TABLE.replace("10,", "12,"))
    assert "labels a.png differently" in refusal(tmp_path)


def as_hdf(root, split_paths=False, **options):
    """The table as DeepLabCut saves it beside its CSV file."""
    csv = root / "labeled-data/clip/CollectedData_me.csv"
    table = pd.read_csv(csv, index_col=0, header=list(range(3 + ("individuals" in csv.read_text()))))
    if split_paths:
        table.index = pd.MultiIndex.from_tuples(tuple(name.split("/")) for name in table.index)
    with warnings.catch_warnings(action="ignore"):
        table.to_hdf(csv.with_suffix(".h5"), **{"key": "df_with_missing", **options})
    return csv


@pytest.mark.parametrize("options", [{}, {"split_paths": True, "key": "keypoints"}, {"format": "table"}])
@pytest.mark.parametrize("individuals", ["", "individuals" + ",one" * 6 + "\n"])
def test_a_table_in_hdf5(tmp_path, options, individuals):
    table = TABLE.replace("bodyparts", individuals + "bodyparts") + "labeled-data/clip/b.png,1,2,,,3,4\n"
    csv = as_hdf(deeplabcut(tmp_path, table), **options)
    both = load(tmp_path)
    csv.unlink()
    for dataset in (both, load(tmp_path), load(csv.with_suffix(".h5"))):
        assert [person.image for person in dataset.people] == [csv.with_name("a.png"), csv.with_name("b.png")]
        np.testing.assert_array_equal(
            [p.joints for p in dataset.people], [JOINTS, [[1, 2], [np.nan] * 2, [3, 4]]]
        )


@pytest.mark.parametrize("edited", ["15,20", ","])
def test_a_csv_and_an_hdf5_table_that_disagree_are_refused(tmp_path, edited):
    write(as_hdf(deeplabcut(tmp_path)), TABLE.replace("10,20", edited))
    assert "labels `snout` of a.png differently from CollectedData_me.h5" in refusal(tmp_path)


def test_a_damaged_hdf5_table(tmp_path):
    binary = write(deeplabcut(tmp_path) / "labeled-data/clip/CollectedData_me.h5", "version 1")
    assert load(tmp_path).people[0].joints.tolist() == JOINTS
    binary.with_suffix(".csv").unlink()
    assert "CollectedData_me.h5: not an HDF5 table" in refusal(tmp_path)


def test_an_hdf5_table_may_hold_only_plain_data(tmp_path):
    binary = as_hdf(deeplabcut(tmp_path), format="table").with_suffix(".h5")
    with h5py.File(binary, "r+") as file:
        file["df_with_missing"].attrs["values_cols"] = np.bytes_(pickle.dumps(range(1), 0))
    assert "it asks for" in refusal(binary)


@given(st.floats(-1e6, 1e6), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_in_any_locale(value, marks):
    cell = f"{value:,.3f}".translate(str.maketrans(",.", marks))
    assert Numbers(None)(cell, 1) == round(value, 3)


def test_real_openfield_with_its_last_frames_held_out(data):
    dataset = load(data / "openfield", holdout="last:20", validation=0.05)
    tested = [person.image.name for person in dataset.people if person.split == "test"]
    assert tested == [f"img{number:04}.jpg" for number in range(96, 116)]
    assert dataset.people[0].joints[0].tolist() == [21.521, 265.428]
    assert dataset.skeleton.flip_pairs == ((1, 2),)
