from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dscnn_tf.errors import InputError
from dscnn_tf.paths import Finder, PathIndex, match_paths


def made(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return [root / name for name in names]


def finder(root):
    """As a reader looks: beside the label file, then in `images`, then one step further down."""
    roots = [root, root / "images"]
    return Finder(root / "labels.json", [[root], roots, sorted(root.glob("*/"))], roots)


@pytest.mark.parametrize(
    "name",
    [
        "day 1/é.jpg",
        "é.jpg",
        ".\\DAY 1\\E\u0301.JPG",
        "../day 1/é.jpg",
        "/day 1/é.jpg",
        "work/mice/day 1/é.jpg",
        "C:\\old name\\day 1\\é.jpg",
        "/nowhere/old name/day 1/é.jpg",
    ],
)
def test_a_photo_is_found_however_its_path_was_written(tmp_path, name):
    (photo,) = made(tmp_path / "mice", "day 1/é.jpg")
    assert finder(tmp_path / "mice").photo(name) == photo


def test_a_path_that_exists_as_written_wins(tmp_path):
    near, _, far, upper = made(tmp_path, "a/x.jpg", "a/images/x.jpg", "b/images/x.jpg", "a/X.jpg")
    names = ["x.jpg", str(far), "../b/images/x.jpg", "X.jpg"]
    assert [finder(tmp_path / "a").photo(name) for name in names] == [near, far, far, upper]


@pytest.mark.parametrize("files", [("cam1/x.jpg", "cam2/x.jpg"), ("X.jpg", "x.JPG")])
def test_a_path_that_fits_two_files_is_refused(tmp_path, files):
    made(tmp_path, *files)
    with pytest.raises(InputError, match=rf"labels.json: `x.jpg` fits both .*{files[0]} and .*{files[1]}"):
        finder(tmp_path).photo("x.jpg")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("day2/x.jpg", "day1/x.jpg"),
        ("day2/x.jpg", "x.jpg"),
        ("day2/x.jpg", "images/x.jpg"),
        ("D:\\day2\\x.jpg", "day1/x.jpg"),
        ("day2/cam/x.jpg", "day1/cam/x.jpg"),
        ("/nowhere/day2/cam/x.jpg", "day1/cam/x.jpg"),
        ("../other/cam/x.jpg", "cam/x.jpg"),
    ],
)
def test_a_file_in_a_folder_of_another_name_is_refused(tmp_path, name, file):
    made(tmp_path, file)
    with pytest.raises(InputError, match=f"fits only .*{file}, which is in another folder") as caught:
        finder(tmp_path).photo(name)
    assert name in str(caught.value)


def test_the_uploads_of_one_folder_may_have_been_gathered_in_images(tmp_path):
    photos, found = made(tmp_path, "images/x.jpg", "images/y.jpg", "images/z.jpg"), finder(tmp_path)
    assert [found.photo(f"/nowhere/upload/1/{name}") for name in ("x.jpg", "y.jpg")] == photos[:2]
    with pytest.raises(InputError, match="another folder"):
        found.photo("/nowhere/upload/2/z.jpg")


@pytest.mark.parametrize("own", ["images/x.jpg", "/nowhere/mice/images/x.jpg", "/nowhere/old/images/x.jpg"])
@pytest.mark.parametrize("order", [1, -1])
def test_another_projects_photo_is_not_taken_from_this_one(tmp_path, own, order):
    made(tmp_path / "mice", "images/x.jpg", "images/y.jpg")
    with pytest.raises(InputError, match=r"`/nowhere/rats/images/y\.jpg` fits only"):
        list(map(finder(tmp_path / "mice").photo, [own, "/nowhere/rats/images/y.jpg"][::order]))


def test_a_project_of_one_name_may_have_been_labelled_on_two_machines(tmp_path):
    photos = made(tmp_path / "mice", "images/x.jpg", "images/y.jpg", "images/z.jpg")
    names = ["/nowhere/mice/images/x.jpg", "D:\\Mice\\images\\y.jpg", "z.jpg"]
    assert list(map(finder(tmp_path / "mice").photo, names)) == photos


@pytest.mark.parametrize("name", ["{}/day2/images/x.jpg", "../day2/images/x.jpg"])
def test_a_photo_that_is_missing_from_its_folder_has_not_moved(tmp_path, name):
    own, other = made(tmp_path, "day1/images/x.jpg", "day2/images/y.jpg")
    with pytest.raises(InputError, match="another folder"):
        finder(tmp_path / "day1").photo(name.format(tmp_path))
    other.unlink()
    assert finder(tmp_path / "day1").photo(name.format(tmp_path)) == own


def test_a_missing_photo_is_expected_where_its_path_says(tmp_path):
    names = ["day1/x.jpg", "/nowhere/x.jpg"]
    assert list(map(finder(tmp_path).photo, names)) == [tmp_path / names[0], Path(names[1])]


def test_two_paths_do_not_share_a_file(tmp_path):
    made(tmp_path, "cam/x.jpg")
    found = finder(tmp_path)
    found.photo("/nowhere/day1/cam/x.jpg")
    with pytest.raises(InputError, match="both lead to"):
        found.photo("/nowhere/day2/cam/x.jpg")


def test_the_fullest_name_means_a_known_file():
    one, two, other = Path("/p/one/a.jpg"), Path("/p/two/a.jpg"), Path("/p/b.jpg")
    names = ["a.jpg", "TWO\\a.jpg", "z.jpg", "elsewhere/p/b.jpg"]
    assert match_paths(names, [one, two, other], "f") == {one: "a.jpg", two: "TWO\\a.jpg"}
    assert match_paths(names, [one, two, other], "f", moved=True)[other] == names[-1]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.jpg"], "`a.jpg` fits both"),
        (["one/a.jpg", "one\\a.jpg"], "both lead to"),
        (["three/a.jpg"], "`three/a.jpg` fits only"),
    ],
)
def test_doubtful_names_of_known_files_are_refused(names, cause):
    with pytest.raises(InputError, match=cause):
        match_paths(names, [Path("/p/one/a.jpg"), Path("/p/two/a.jpg")], "f", moved=True)


def test_a_name_that_exists_means_that_file_or_a_copy_of_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    top, one, two = made(tmp_path, "a.jpg", "day1/cam/a.jpg", "day2/cam/a.jpg")
    assert match_paths(["a.jpg"], [one, top], "f") == {top: "a.jpg"}
    with pytest.raises(InputError, match="another folder"):
        match_paths([str(two)], [one], "f", moved=True)
    two.write_bytes(one.read_bytes())
    assert match_paths([str(two)], [one], "f", moved=True) == {one: str(two)}


@given(st.sets(st.lists(st.sampled_from("abA"), min_size=1, max_size=3).map("/".join), min_size=1))
def test_whole_paths_always_find_their_own_files(names):
    files = {Path(f"/p/{name}.jpg"): f"\\p\\{name}.jpg" for name in names}
    assert match_paths(files.values(), files, "f", moved=True) == files


def test_a_glob_picks_many_files_and_a_name_only_one():
    files = [Path("/p/one/a.jpg"), Path("/p/two/a.jpg"), Path("/p/two/b.jpg")]
    index = PathIndex(files)
    assert [index.select(pattern, "f") for pattern in ("*/a", "TWO\\*", "b", "c")] == [
        files[:2],
        files[1:],
        files[2:],
        [],
    ]
    with pytest.raises(InputError, match="`a` fits both"):
        index.select("a", "f")
