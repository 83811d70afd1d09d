"""A table of labels is joined to its images by file name or id, or refused with the reason."""

import gzip
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from driver import SMALL, idx, kenyon, shapes, summarize
from papers import paper, parse

COUNT = 40
FRAMES, LABELS = shapes(COUNT, seed=5)
FRAMES = FRAMES.astype(np.uint8)
RIGHT = [str(label) for label in LABELS]
IN_ORDER = range(COUNT)
SHUFFLED = np.random.default_rng(0).permutation(COUNT)
PIXELS = ",".join(f"pixel{i}" for i in range(784))


def table(header, row, order=SHUFFLED):
    """In `row`, i counts from 0, n from 1 and k the rows; y is the label."""
    lines = [header] if header else []
    for k, i in enumerate(order):
        hot = np.arange(10) == LABELS[i]
        bits, truths = ",".join(map(str, hot * 1)), ",".join(map(str, hot))
        values = {"i": i, "n": i + 1, "k": k, "id": 7 * i + 100, "y": LABELS[i]}
        lines.append(row.format(**values, hot=bits, truths=truths))
    Path("labels.csv").write_text("\n".join(lines) + "\n")
    return "--labels", "labels.csv"


def save(pattern, order=IN_ORDER):
    paths = [Path(pattern.format(i=i, n=i + 1, id=7 * i + 100, y=LABELS[i])) for i in order]
    for i, path in zip(order, paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(FRAMES[i]).save(path)
    return paths


@pytest.fixture
def read(trained):
    def read(*arguments, **options):
        done = kenyon("read", *arguments, "--model", trained, "--format", "jsonl", **options)
        done.labels = [line.get("label") for line in parse(done)]
        return done

    Path("images").write_bytes(idx(FRAMES))
    return read


BY_NAME = {
    "plain": ("filename,label", "img_{i}.png,{y}"),
    "label first": ("label,filename", "{y},img_{i}.png"),
    "no header": ("", "img_{i}.png,{y}"),
    "no header, label first": ("", "{y},img_{i}.png"),
    "other words": ("Bild;Ziffer", "img_{i}.png;{y}"),
    "other words under a title": ("Export\nBild;Ziffer", "img_{i}.png;{y}"),
    "further columns": ("writer,image,x,y,label,notes", "ann,img_{i}.png,3,4,{y},"),
    "an index too": (",file,label", "{k},img_{i}.png,{y}"),
    "an index and no header": ("", "{k},img_{i}.png,{y}"),
    "columns without names": ("0,1", "img_{i}.png,{y}"),
    "no extension": ("id,label", "img_{i},{y}"),
    "another extension": ("path,label", "img_{i}.JPG,{y}"),
    "a folder": ("path,label", "./scans/img_{i}.png,{y}"),
    "Windows": ("path,label", "C:\\Users\\ann\\scans\\img_{i}.png,{y}"),
    "a space between": ("", "scans/img_{i}.png {y}"),
    "the number in the name": ("id,label", "{i:04},{y}"),
    "one-hot": ("file," + ",".join(f"digit_{d}" for d in range(10)), "img_{i}.png,{hot}"),
}


@pytest.mark.parametrize("case", BY_NAME)
def test_pictures_are_joined_by_name(case, read):
    paths = save("scans/img_{i}.png")
    for sources in (["scans"], paths):
        done = read(*sources, *table(*BY_NAME[case]))
        assert done.labels == RIGHT and "warning" not in done.err


def test_folders_tell_equal_names_apart(read):
    save("a/{i}.png", range(20))
    Path("b").mkdir()
    for i in range(20):
        Image.fromarray(FRAMES[20 + i]).save(f"b/{i}.png")
    rows = [f"{'ab'[i // 20]}/{i % 20}.png,{LABELS[i]}\n" for i in SHUFFLED]
    Path("labels.csv").write_text("".join(rows))
    assert read("a", "b", "--labels", "labels.csv").labels == RIGHT
    assert read(".", "--labels", "labels.csv", status=1).labels == RIGHT  # `images` is skipped
    labels = table("file,label", "{i}.png,{y}", range(20))
    assert "fits both './a/0.png' and './b/0.png'" in read(".", *labels, status=1).err
    assert read("a", "b", *labels).labels == RIGHT[:20] + [None] * 20
    labels = table("file,label", "b/{i}.png,{y}", range(20))
    assert "though the folders differ" in read("a", *labels).err


def test_the_table_may_lie_among_the_pictures(read):
    save("scans/{id}.png")
    table("id,label", "{id},{y}")
    Path("labels.csv").rename("scans/labels.csv")
    assert read("scans", "--labels", "scans/labels.csv").labels == RIGHT


def test_names_that_do_not_match_are_named(read):
    paths = save("scans/img_{i}.png")
    plain = BY_NAME["plain"]
    lacking = table(*plain, [i for i in SHUFFLED if i != 17])
    assert "1 of the 40 pictures in scans: 'scans/img_17.png'" in (
        read("scans", *lacking, status=1).err
    )
    done = read(*paths, *lacking)
    assert "no row for scans/img_17.png" in done.err
    assert done.labels == [*RIGHT[:17], None, *RIGHT[18:]]
    assert "'img_3.png' is repeated" in read("scans", *table(*plain, [*SHUFFLED, 3]), status=1).err
    paths[5].unlink()
    done = read("scans", *table(*plain))
    assert "no image matches 1 of its 40 rows: 'img_5.png'" in done.err
    assert done.labels == RIGHT[:5] + RIGHT[6:]


def test_a_picture_of_several_digits():
    paper("208").save("1.png")
    for text in ("1.png,208", "1.png,2\n1.png,0\n1.png,8", "0,2\n1,0\n2,8", "id,y\n3,8\n1,2\n2,0"):
        Path("labels").write_text(text)
        done = kenyon("read", "1.png", "--labels", "labels", "--format", "csv")
        assert [line.split(",")[5] for line in done.out.splitlines()[1:]] == ["2", "0", "8"]
    Path("labels").write_text("1.png,2081")
    assert "2081, but 3 digits" in kenyon("read", "1.png", "--labels", "labels", status=1).err


BY_PLACE = {
    "Kaggle": ("ImageId,Label", "{n},{y}"),
    "from 0": ("id,label", "{i},{y}"),
    "label first": ("label,id", "{y},{i}"),
    "no header": ("", "{n},{y}"),
    "no header, label first": ("", "{y},{n}"),
    "a Series": (",0", "{i},{y}"),
    "a Series with a name": (",Ziffer", "{i},{y}"),
    "an index too": (",ImageId,Label", "{k},{n},{y}"),
    "other words": ("Nr;Ziffer", "{n};{y}"),
    "floats": ("", "{i:.18e} {y:.18e}"),
    "one-hot with an index": (",0,1,2,3,4,5,6,7,8,9", "{i},{hot}"),
}


@pytest.mark.parametrize("case", BY_PLACE)
def test_ids_are_places(case, read):
    for order in (SHUFFLED, IN_ORDER):
        done = read("images", *table(*BY_PLACE[case], order))
        assert done.labels == RIGHT and "warning" not in done.err


def test_the_join_holds_in_any_order_of_reading():
    Path("images").write_bytes(idx(FRAMES))
    Path("plain").write_bytes(idx(LABELS))
    save("scans/{n}.png")
    labels = table(*BY_PLACE["Kaggle"])
    options = (*SMALL, "--shuffle", "--passes", 3, "--skip", 7)
    kenyon("learn", "images", "--labels", "plain", *options, "--model", "wanted")
    for source in ("images", "scans"):
        kenyon("learn", source, *labels, *options, "--model", f"{source}.kenyon")
        assert Path(f"{source}.kenyon").read_bytes() == Path("wanted").read_bytes()


def test_ids_that_do_not_match_are_named(read):
    kaggle, others = BY_PLACE["Kaggle"], [i for i in SHUFFLED if i != 17]
    assert "the id 18 is missing" in read("images", *table(*kaggle, others), status=1).err
    message = read("images", *table(*kaggle, [*others, 3]), status=1).err
    assert "the id 18 is missing; the id 4 is repeated" in message
    labels = table(*kaggle)
    Path("labels.csv").write_text(Path("labels.csv").read_text() + "99,1\n")
    assert "the id '99' matches no image" in read("images", *labels, status=1).err
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("99,1", "Total,180"))
    assert "the id 'Total' matches no image" in read("images", *labels, status=1).err


def test_keys_without_labels(read):
    assert "no column of labels" in read("images", *table("id,file", "{i},{i}.png"), status=1).err
    assert "none of labels" in read("images", *table("", "{i}.png"), status=1).err


def test_a_join_that_cannot_be_known_is_refused(read):
    assert "no names to match" in read("images", *table(*BY_NAME["plain"]), status=1).err
    labels = table("id,label", "{id},{y}", np.argsort(LABELS))
    assert "is sorted by label" in read("images", *labels, status=1).err


def test_the_ids_of_an_image_table(read):
    for header, key in (("id,", "{}"), (",", "{}"), ("filename,", "s{}.png"), (None, "s{}")):
        rows = [
            ",".join(
                [key.format(7 * i + 100), *map(str, FRAMES[i].flat), *[RIGHT[0]] * (not header)]
            )
            for i in IN_ORDER
        ]
        Path("table").write_text("\n".join([header + PIXELS, *rows] if header else rows))
        row = key.format("{id}") + ",{y}"
        assert read("table", *table("id,label", row)).labels == RIGHT
        lacking = table("id,label", row, [i for i in SHUFFLED if i != 1])
        assert f"'{key.format(107)}'" in read("table", *lacking, status=1).err


IN_ROW_ORDER = {
    "names in order": ("filename,label", "img_{i}.png,{y}"),
    "ids with gaps": ("id,label", "{id},{y}"),
    "a column that is no key": ("writer,label", "3,{y}"),
    "the same without a header": ("", "ann,{y}"),
    "a Series without its index": ("0", "{y}"),
    "one-hot": ("", "{hot}"),
    "one-hot beside notes": ("0,1,2,3,4,5,6,7,8,9,notes", "{hot},ok"),
    "one-hot from pandas": ("0,1,2,3,4,5,6,7,8,9", "{hot}"),
    "one-hot from get_dummies": (",".join(f"label_{d}" for d in range(10)), "{truths}"),
}


@pytest.mark.parametrize("case", IN_ROW_ORDER)
def test_rows_in_the_order_of_the_images(case, read):
    assert read("images", *table(*IN_ROW_ORDER[case], IN_ORDER)).labels == RIGHT


def test_an_index_that_is_left_over_keeps_the_order_of_the_rows(read):
    save("scans/{n}.png")
    after_a_split = np.random.default_rng(1).permutation(3 * COUNT)[:COUNT]
    for index, warns in ((after_a_split, True), (np.arange(COUNT) % 25, False)):
        Path("y").write_text(",label\n" + "".join(map("{},{}\n".format, index, LABELS)))
        done = read("images", "--labels", "y")
        assert done.labels == RIGHT and ("taken in their order" in done.err) == warns
        assert read("scans", "--labels", "y").labels == RIGHT
    assert read("scans", *table(",label", "{i},{y}", IN_ORDER)).labels == RIGHT


@pytest.mark.parametrize("header", [",label", "id,label"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_images_that_were_shuffled_with_their_table_keep_its_order(read, header, pack):
    labels = table(header, "{i},{y}")
    Path("shuffled").write_bytes(pack(idx(FRAMES[SHUFFLED])))
    done = read("shuffled", *labels)
    assert done.labels == [RIGHT[i] for i in SHUFFLED] and "that order is kept" in done.err
    done = read("images", *labels)
    assert done.labels == RIGHT and "warning" not in done.err


def test_a_row_that_is_not_one_hot(read):
    labels = table("", "{hot}")
    Path("labels.csv").write_text(Path("labels.csv").read_text() + "1,1,0,0,0,0,0,0,0,0\n")
    assert "line 41 is not one 1 among zeros" in read("images", *labels, status=1).err


def test_qmnist_labels(read):
    facts = np.c_[LABELS, np.full((COUNT, 7), 2100)].astype(">i4")
    Path("y").write_bytes(gzip.compress(struct.pack(">III", 0xC02, COUNT, 8) + facts.tobytes()))
    assert read("images", "--labels", "y").labels == RIGHT


@pytest.mark.parametrize(
    ("learn", "test"),
    [("train", "test"), ("mnist_png/training", "mnist_png/testing"), ("TrainSet", "val")],
)
def test_splits_are_no_classes(learn, test, read):
    save(f"set/{learn}/{{y}}/{{i}}.png", range(30))
    save(f"set/{test}/{{y}}/{{i}}.png", range(30, COUNT))
    done = kenyon("learn", "set", *SMALL, "--model", "whole")
    assert f"only set/{learn} is used for training, and not set/{test}" in done.err
    kenyon("learn", f"set/{learn}", *SMALL, "--model", "part")
    assert Path("whole").read_bytes() == Path("part").read_bytes()
    done = read("set")
    assert "are all read" in done.err
    assert done.labels == [Path(line["source"]).parent.name for line in parse(done)]
    assert len(done.labels) == COUNT


def test_splits_without_classes_and_classes_that_are_no_splits(read):
    save("flat/train/{i}.png", range(3))
    save("flat/test/{i}.png", range(3))
    assert "needs --labels" in kenyon("learn", "flat", "--model", "m", status=2).err
    save("words/valid/{i}.png", [0])
    save("words/invalid/{i}.png", [1])
    assert read("words").labels == ["invalid", "valid"]
    save("writers/ann/{y}/{i}.png", [0])
    save("writers/bob/{y}/{i}.png", [1])
    assert "not the numbered folders" in read("writers").err


def test_more_files_than_descriptors_are_joined_and_shuffled():
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    paper("20817", "35946").save("0.png")
    paths = ["0.png"] * 100 + save("{n}.png", [0]) * 8000
    Path("labels").write_text("0.png,2081735946\n1.png,7")
    learn = ("learn", *paths, "--labels", "labels", *SMALL, "--shuffle", "--model", "m")
    assert summarize(*learn, preexec_fn=few_descriptors)["labelled"] == 9000
