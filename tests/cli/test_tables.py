"""Arrays and tables, however they were saved, give the answers of the same frames in IDX."""

import gzip
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from driver import idx, kenyon, shapes, write_set

FRAMES, LABELS = shapes(14, seed=3)
FRAMES = FRAMES.astype(np.uint8)
FRAMES[:, 10:14] //= 3  # grey on both sides of the threshold
FRAMES[:, 14:18] = FRAMES[:, 14:18] // 5 * 3
FLAT = FRAMES.reshape(len(FRAMES), -1)
NAMES = [f"pixel{i}" for i in range(784)]


@pytest.fixture(scope="module")
def read(trained):
    def read(*arguments, **options):
        done = kenyon("read", *arguments, "--model", trained, "--quiet", **options)
        return [line.split("\t")[1:] for line in done.out.splitlines()]

    return read


@pytest.fixture(scope="module")
def clean(read, tmp_path_factory):
    return read(*write_set(tmp_path_factory.mktemp("clean") / "clean", FRAMES, LABELS))


def unlabelled(lines):
    return [line[:3] for line in lines]


def table(pixels=FLAT, label="first", header=None, separator=",", end="\n"):
    rows = [[str(value) for value in row] for row in pixels.tolist()]
    for row, value in zip(rows, LABELS, strict=True):
        if label:
            row.insert(0 if label == "first" else len(row), str(value))
    return "".join(separator.join(row) + end for row in ([header] if header else []) + rows)


def numbered(text):
    return "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(text.splitlines()))


def utf16(text):
    return text.encode("utf-16", "surrogatepass")


KAGGLE = table(header=["label", *NAMES])
BY_NAME = np.argsort(NAMES)
TABLES = {
    "kaggle": KAGGLE,
    "no header": table(),
    "label last": table(label="last"),
    "label last, under another name": table(label="last", header=[*NAMES, "Ziffer"]),
    "semicolons and decimal commas": table(FLAT / 255, separator=";").replace(".", ","),
    "tabs": table(separator="\t"),
    "spaces, -1 to 1": table((FLAT / 127.5 - 1).round(3), separator="  ", end=" \n"),
    "exponents": "".join(
        " ".join(f"{v:.18e}" for v in row) + "\n" for row in np.c_[LABELS, FLAT / 255]
    ),
    "standardised": table((FLAT / 255 - 0.1307) / 0.3081),
    "dark on light": table(255 - FLAT),
    "mark, CRLF, empty rows": "\ufeff" + table(end="\r\n,,,\r\n\r\n"),
    "CR alone, no last end": table(end="\r")[:-1],
    "a title": 'sep=,\n"Digits, 14 of them",,,\n\n' + KAGGLE,
    "quoted": '"' + table(separator='","', end='"\n"')[:-1],
    "pandas": numbered(table(header=[str(i) for i in range(785)])),
    "R": ",".join(["label", *NAMES]) + "\n" + numbered(KAGGLE).split("\n", 1)[1],
    "columns sorted as text": table(FLAT[:, BY_NAME], header=["label", *sorted(NAMES)]),
    "joined files": KAGGLE.replace("\n", "\n" + KAGGLE.split("\n")[0] + "\n", 3),
    "full-width digits": table(FLAT / 255).translate({0x30 + i: 0xFF10 + i for i in range(10)}),
    "UTF-16": KAGGLE.replace(",", "\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + KAGGLE).encode("utf-16-be"),
    "UTF-16, lone surrogates in a title": utf16("\udc00 Digits \ud800 \n" + KAGGLE),
    "UTF-16, pairs across reads": utf16("# " + "\U0001f600" * 40000 + "\n" + KAGGLE),
    "UTF-16 in gzip": gzip.compress(utf16("# " + "\U0001f600" * 40000 + "\n" + KAGGLE)),
    "gzip": gzip.compress(KAGGLE.encode()),
}


@pytest.mark.parametrize("case", TABLES)
def test_tables(case, read, clean):
    content = TABLES[case] if isinstance(TABLES[case], bytes) else TABLES[case].encode()
    Path("data").write_bytes(content)
    assert read("data") == clean
    assert read("-", input=content) == clean


def test_a_table_without_labels_and_files_of_labels(read, clean):
    Path("data").write_text(table(label=None, header=NAMES))
    assert read("data") == unlabelled(clean)
    lines = [f"{value}\n" for value in LABELS]
    for text in (
        "".join(lines),
        "Ziffer\n" + "".join(lines),
        "ImageId,Label\n" + "".join(f"{i},{line}" for i, line in enumerate(lines)),
        ", ".join(f"{value}.0" for value in LABELS),
    ):
        Path("labels").write_text(text)
        assert read("data", "--labels", "labels") == clean


def test_bad_files_of_labels(trained):
    Path("data").write_bytes(idx(FRAMES[:2]))
    for text, cause in (
        ("ImageId\n1\n2\n", "none of labels"),
        ("7\nn/a\n", "line 2 has 'n/a'"),
        ("1,2,3\n4,5,6\n", "line 1 has 3 values"),
        ("a\n" + "b" * 64, "1 to 63 bytes"),
    ):
        Path("labels").write_text(text)
        assert (
            cause in kenyon("read", "data", "--labels", "labels", "--model", trained, status=1).err
        )


def test_words_as_labels(read):
    Path("data").write_text(table().replace("\n3,", '\n"ankle, boot",'))
    wanted = ["ankle, boot" if i and value == 3 else str(value) for i, value in enumerate(LABELS)]
    assert [line[3] for line in read("data")] == wanted


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def ucs4(*codes, order="<"):
    """Two labels: "a", and these code points, which need not be characters."""
    units = np.array([[ord("a"), *[0] * (len(codes) - 1)], codes], f"{order}u4")
    return npy(units.view(f"{order}U{len(codes)}")[:, 0])


WORD = "é\uffff\U0010ffff" * 7  # 63 bytes


def test_labels_in_every_encoding(read):
    Path("data").write_bytes(idx(FRAMES[:2]))
    for content in (
        f"a\n{WORD}".encode(),
        utf16(f"a\n{WORD}"),
        f"\ufeffa\n{WORD}".encode("utf-16-be"),
        npy(np.array([b"a", WORD.encode()])),
        ucs4(*map(ord, WORD)),
        ucs4(*map(ord, WORD), order=">"),
    ):
        Path("labels").write_bytes(content)
        assert [line[3] for line in read("data", "--labels", "labels")] == ["a", WORD]


NOT_A_LABEL = "a label is 1 to 63 bytes of UTF-8"
BAD_TEXT = {
    "overlong": (b"a\nb\xc0\xaf", NOT_A_LABEL),
    "a surrogate": (b"a\nb\xed\xa0\x80", NOT_A_LABEL),
    "past U+10FFFF": (b"a\nb\xf4\x90\x80\x80", NOT_A_LABEL),
    "five bytes": (b"a\nb\xf8\x88\x80\x80\x80", NOT_A_LABEL),
    "half a character": (b"a\nb\xe2\x82", NOT_A_LABEL),
    "a C1 control": (b"a\nb\xc2\x9b", NOT_A_LABEL),
    "UTF-16, a lone low surrogate": (utf16("a\nb\udc00"), NOT_A_LABEL),
    "UTF-16, a lone high surrogate": (utf16("a\nb\ud800c"), NOT_A_LABEL),
    "UTF-16, half a pair": (utf16("a\nb\ud800"), "is cut off"),
    "UTF-16, half a unit": (utf16("a\nb")[:-1], "is cut off"),
    "UCS-4, a surrogate": (ucs4(98, 0xD800), NOT_A_LABEL),
    "UCS-4, past U+10FFFF": (ucs4(98, 0x110000), NOT_A_LABEL),
    "UCS-4, 32 bits": (ucs4(98, 0xFFFFFFFF), NOT_A_LABEL),
    "UCS-4, one byte too long": (ucs4(*map(ord, WORD + "b")), NOT_A_LABEL),
    "UCS-4, far too long": (ucs4(*map(ord, WORD * 3)), NOT_A_LABEL),
}


@pytest.mark.parametrize("case", BAD_TEXT)
def test_labels_that_are_not_text(case, trained):
    content, cause = BAD_TEXT[case]
    Path("data").write_bytes(idx(FRAMES[:2]))
    Path("labels").write_bytes(content)
    assert cause in kenyon("read", "data", "--labels", "labels", "--model", trained, status=1).err


ARRAYS = {
    "bytes": FRAMES,
    "flat": FLAT,
    "a channel": FRAMES[..., None],
    "a channel first": FRAMES[:, None],
    "colour": np.stack([FRAMES] * 3, -1),
    "64-bit integers": FRAMES.astype(np.int64),
    "16 bits": FRAMES.astype(np.uint16) * 257,
    "floats": FRAMES / 255,
    "halves": (FRAMES / 255).astype(np.float16),
    "big-endian, -1 to 1": (FLAT / 127.5 - 1).astype(">f4"),
    "Fortran": np.asfortranarray(FRAMES),
    "Fortran, flat": np.asfortranarray(FLAT / 255),
}


@pytest.mark.parametrize("case", ARRAYS)
def test_arrays(case, read, clean):
    Path("data").write_bytes(npy(ARRAYS[case]))
    assert read("data") == unlabelled(clean)
    assert read("-", input=gzip.compress(npy(ARRAYS[case]))) == unlabelled(clean)


def test_zeros_and_ones(read):
    wanted = read("-", input=idx((FRAMES > 127) * 255))
    for kind in (bool, np.uint8):
        assert read("-", input=npy((FRAMES > 127).astype(kind))) == wanted


def test_arrays_of_labels_and_single_frames(read, clean):
    np.save("data.npy", FRAMES)
    for labels in (LABELS, LABELS[:, None] * 1.0, np.eye(10)[LABELS], LABELS.astype(str)):
        np.save("labels.npy", labels)
        assert read("data.npy", "--labels", "labels.npy") == clean
    assert read("-", input=npy(np.c_[LABELS, FLAT])) == clean
    grid = table(FRAMES[0, :14], None) + table(FRAMES[0, 14:], None)
    for one in (npy(FRAMES[0]), npy(FLAT[0]), grid.encode()):
        assert read("-", input=one) == unlabelled(clean[:1])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_as_keras_has_it(save, read, clean, model):
    train, answers = shapes(14, seed=4)
    save("mnist.npz", x_test=FRAMES, x_train=train, y_train=answers, y_test=LABELS)
    assert read("mnist.npz") == clean
    assert read("mnist.npz", "--array", "x_train") == read(*write_set("train", train, answers))
    assert "x_train, and the labels y_train" in kenyon("learn", "mnist.npz", "--model", model).err


def archive(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name.replace("_", "."), content)
    return out.getvalue()


def patched(content, offset, value):
    at = content.index(b"PK\1\2") + offset
    return content[:at] + struct.pack("<I", value) + content[at + 4 :]


def spoiled(row, column, value):
    lines = [line.split(",") for line in KAGGLE.splitlines()]
    lines[row][column] = value
    return "\n".join(map(",".join, lines))


NOISE = np.random.default_rng(0).integers(0, 256, FLAT.shape)
HUGE = npy(FRAMES).replace(b"(14, 28, 28), }" + b" " * 9, b"(14000000000, 28, 28), }")
BAD = {
    "a word": (spoiled(3, 9, "n/a"), "line 4, column 10, holds 'n/a'"),
    "a hole": (spoiled(3, 9, ""), "line 4, column 10, holds ''"),
    "too bright": (spoiled(2, 9, "300"), "line 3, column 10, holds '300'"),
    "a spreadsheet's error": (spoiled(2, 0, "#DIV/0!"), "line 3, column 1, holds '#DIV/0!'"),
    "half a label": (spoiled(2, 0, "1.5"), "line 3, column 1, holds '1.5'"),
    "a short row": (table()[:-200], "line 14 has"),
    "a lost column": (table(FLAT[:, :-1] * (np.arange(783) > 0)), "is a column missing?"),
    "no square": (table(FLAT[:, :700]), "701 values"),
    "either end": (table(NOISE), "first column or the last"),
    "only a header": (",".join(NAMES), "no row of plain numbers"),
    "an endless line": ("1," * 2_200_000, "line 1 is longer than 4194304 bytes"),
    "too many columns": ("0," * 70000, "more than 65600 values"),
    "a cut array": (npy(FRAMES)[:-1], "cut off"),
    "a huge claim": (HUGE, "claims the shape 14000000000 x 28 x 28"),
    "a huge claim in gzip": (gzip.compress(HUGE), "unpacks to more than 4294967296"),
    "objects": (npy(np.array([None, 1])), "never pickled"),
    "not a number": (npy(FRAMES * np.nan), "row 1, column 1, holds 'nan'"),
    "labels": (npy(LABELS), "holds labels"),
    "two channels": (npy(np.stack([FRAMES] * 2, -1)), "14 x 28 x 28 x 2"),
    "a spreadsheet": (archive(workbook_xml="<x/>"), "save a spreadsheet as CSV"),
    "two arrays": (archive(a_npy=npy(FRAMES), b_npy=npy(FLAT)), "a (14 x 28 x 28), b (14 x 784)"),
    "a cut archive": (archive(a_npy=npy(FRAMES))[:-30], "cut off"),
    "a wrong checksum": (patched(archive(a_npy=npy(FRAMES)), 16, 7), "checksum"),
    "a wrong size": (patched(archive(a_npy=npy(FRAMES)), 24, 4_000_000_000), "length"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_files(case, trained):
    content, cause = BAD[case]
    Path("data").write_bytes(content if isinstance(content, bytes) else content.encode())
    done = kenyon("read", "data", "--model", trained, status=1)
    assert done.out == "" and done.err.startswith("kenyon: data") and cause in done.err


def test_the_option_settles_which_end_is_the_label(read):
    Path("data").write_text(table(NOISE, "last"))
    assert [line[3] for line in read("data", "--label-column", "last")] == list(map(str, LABELS))


def test_damage_never_crashes(trained):
    draws = np.random.default_rng(0)
    for whole in (npy(FRAMES[:1]), archive(x_npy=npy(FRAMES[:1]), y_npy=npy(LABELS[:1]))):
        for _ in range(4):
            names = [f"damaged{i}" for i in range(50)]
            for name in names:
                damaged = bytearray(whole)
                damaged[draws.integers(-130, 130)] = draws.choice(list(b"\0\xff019(,'"))
                Path(name).write_bytes(damaged)
            kenyon("info", *names, status=1)


def test_info_describes_each_kind():
    files = {
        "a table": KAGGLE.encode(),
        "a NumPy array": npy(FRAMES),
        "NumPy labels": npy(LABELS),
        "IDX labels": idx(LABELS),
        "labels as text": "\n".join(map(str, LABELS)).encode(),
    }
    for kind, content in files.items():
        Path("data").write_bytes(content)
        assert kenyon("info", "data").out.split()[: len(kind.split()) + 3] == [
            "data:",
            *kind.split(),
            "frames",
            "14",
        ]


def test_usps_is_normalised(data):
    done = kenyon("read", data / "writers/usps/zip.test", "--summary", "-", "--format", "none")
    assert "16x16 are normalised to 28x28" in done.err
    assert '"labelled": 2007' in done.out
