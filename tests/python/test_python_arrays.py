"""One array by every route: the command, the server and this package."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import driver
import kenyon
from papers import read_lines
from python_rig import SMALL
from rig import ANSWER, Rig, frame_parts, pixel_parts

pytestmark = pytest.mark.filterwarnings("error::kenyon.KenyonWarning")


@pytest.fixture(scope="module")
def drawn(library):
    batch = next(kenyon.Source("pen", limit=64))
    return batch.frames, batch.labels


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server of the bundled model, and a plain ZeroMQ client of it."""
    with Rig() as rig:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path_factory.mktemp("served"))
            server = rig.serve("--read-only")
            server.log = server.log.resolve()
        yield server, rig.client(server)


def rounded(names, confidences):
    return list(names), pytest.approx(list(confidences), abs=1.1e-3)


def listed(answers):
    return [each["answer"] for each in answers], [each["confidence"] for each in answers]


def reply_to(client, array, **members):
    return json.loads(client.exchange(frame_parts(array, **members))[0])


def flags(declared):
    for name, value in declared.items():
        if name == "transpose":
            yield "--transpose" if value else "--no-transpose"
        else:
            yield f"--{name.replace('_', '-')}=" + ",".join(map(str, np.ravel(value)))


def every_route(array, served, bundled, **declared):
    """The answers, once all routes have given the same without a warning."""
    server, client = served
    ours = bundled.answer(array, **declared)
    wanted = rounded(ours.names, ours.confidence)
    np.save("array.npy", array)
    done = driver.kenyon("read", "array.npy", "--format", "jsonl", *flags(declared))
    assert "warning" not in done.err
    assert listed([json.loads(line) for line in done.out.splitlines()]) == wanted
    reply = reply_to(client, array, dtype=array.dtype.str, **declared)
    assert list(reply) == ["answers"] and listed(reply["answers"]) == wanted
    with kenyon.Client(server.endpoint) as remote:
        assert np.array_equal(remote.answer(array, **declared).confidence, ours.confidence)
    return ours


EXACT = {
    "channel last": lambda x: x[..., None],
    "channel first": lambda x: x[:, None],
    "colour": lambda x: np.stack([x] * 3, 1),
    "float16": lambda x: (x / 255).astype(np.float16),
    "-1 to 1, big-endian": lambda x: (x / 127.5 - 1).astype(">f4"),
    "floats to 1.05": lambda x: np.select([x == 0, x == 255], [-0.03, 1.05], x / 255),
    "floats to 262.5": lambda x: np.select([x == 0, x == 255], [-7.5, 262.5], x).astype("f4"),
    "uint32 rows": lambda x: x.reshape(len(x), -1).astype("u4"),
    "10 bits": lambda x: x.astype("u2") << 2,
    "12 bits, signed": lambda x: np.rint(x / 255 * 4095).astype("i2"),
    "14 bits": lambda x: x.astype("u2") << 6,
    "16 bits": lambda x: x.astype("u2") * 257,
    "dark on white": lambda x: 255 - x,
    "dark on white floats": lambda x: 1 - x / 255,
    "each frame another way": lambda x: np.stack(
        [(f, f / 255, 255 - f, f / 127.5 - 1)[i % 4] for i, f in enumerate(x)]
    ),
}
NEAR = {
    "0 and 1": lambda x: (x > 127).astype("u1"),
    "0 and 1, dark": lambda x: (x < 127).astype("u1"),
    "bools": lambda x: x > 127,
    "0 to 16": lambda x: np.rint(x / 255 * 16).astype("i1"),
    "standardised": lambda x: (x / 255 - 0.1307) / 0.3081,
    "dark on grey": lambda x: (150 - x * 0.45 + NOISE).astype("u1"),
    "pencil": lambda x: (240 - x * 0.3).astype("u1"),
}
NOISE = np.random.default_rng(0).normal(0, 3, (64, 28, 28))


@pytest.mark.parametrize("form", EXACT | NEAR)
def test_an_array_gets_the_same_answers_by_every_route(form, served, bundled, drawn):
    frames, labels = drawn
    array = (EXACT | NEAR)[form](frames)
    answers = every_route(array, served, bundled)
    assert answers.match(labels).mean() > 0.95
    if form in EXACT:
        assert np.array_equal(answers.confidence, bundled.answer(frames).confidence)
    alone = [bundled.answer(array[i : i + 1]).confidence[0] for i in range(6)]
    assert alone == answers.confidence[:6].tolist()


SLIPS = {
    "transposed": (lambda x: x.transpose(0, 2, 1), "look transposed", {"transpose": True}),
    "faint": (lambda x: x // 4, "nearly all blank", {"value_range": (0, 63)}),
    "light on grey": (lambda x: x // 2 + 128, "nearly all ink", {"value_range": (128, 255)}),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_warning_names_the_option_that_mends_it(slip, served, bundled, drawn):
    (frames, labels), (spoil, words, mend) = drawn, SLIPS[slip]
    array, ((name, value),) = spoil(frames), mend.items()
    with pytest.warns(kenyon.KenyonWarning, match=words) as told:
        bundled.answer(array)
    assert f"{name}={value}" in str(told[0].message) and told[0].filename == __file__
    warning = reply_to(served[1], array)["warning"]
    assert words in warning and json.dumps(mend)[1:-1] in warning
    Path("idx").write_bytes(driver.idx(array))
    err = driver.kenyon("read", "idx", "idx", "--quiet").err
    assert err.count(words) == 1 and next(flags(mend)).replace("=", " ") in err
    assert every_route(array, served, bundled, **mend).match(labels).mean() > 0.95
    ((_, answers),) = bundled.stream("idx", **mend)
    assert answers.match(labels).mean() > 0.95


def test_single_transposed_frames_are_noticed_over_several_messages(served, drawn):
    frames = np.tile(drawn[0], (2, 1, 1))
    assert not any("warning" in reply_to(served[1], frame) for frame in frames)
    assert any("transposed" in reply_to(served[1], f.T).get("warning", "") for f in frames)
    assert "warning" not in reply_to(served[1], frames.transpose(0, 2, 1), transpose=False)


def test_dark_bytes_are_inverted_for_the_bundled_model_on_every_route(served, bundled, drawn):
    (server, client), frames = served, drawn[0]
    ours = bundled.answer(frames)
    wanted = rounded(ours.names, ours.confidence)
    Path("idx").write_bytes(driver.idx(255 - frames))
    Path("raw").write_bytes((255 - frames).tobytes())
    driver.kenyon("record", "idx", "--output", "recording")
    for source in (["idx"], ["raw", "--raw-size", "28x28"], ["recording"]):
        assert listed(read_lines(*source)) == wanted
    sent = driver.kenyon("send", "idx", "--connect", server.endpoint, "--format", "jsonl")
    assert listed([json.loads(line) for line in sent.out.splitlines()]) == wanted
    records = np.frombuffer(client.exchange(pixel_parts(255 - frames))[1], ANSWER, len(frames))
    assert np.array_equal(records["confidence"], ours.confidence)


def test_a_model_that_learned_dark_frames_gets_them_as_they_are(frames, labels):
    dark = 255 - frames
    given = driver.write_set("dark", dark, labels)
    assert "--ink light" in driver.kenyon("learn", *given, *driver.SMALL, "--model", "own").err
    own = kenyon.load("own")
    assert own.score(dark, labels, ink="light") > 0.9 > own.score(dark, labels, ink="dark")
    with pytest.warns(kenyon.KenyonWarning, match='ink="dark"'):
        assert own.score(dark, labels) > 0.9
    assert driver.summarize("read", *given, "--model", "own")["accuracy"] > 0.9
    assert not driver.kenyon("read", *given, "--model", "own", "--ink", "light", "--quiet").err
    with Rig() as rig:
        reply = reply_to(rig.client(rig.serve("--model", "own", "--read-only")), dark[:50])
    assert listed(reply["answers"])[0] == own.predict(dark[:50], ink="light").tolist()
    assert '"ink": "dark"' in reply["warning"]


def test_the_bundled_models_heirs_invert_unless_they_have_learned_dark_ink(bundled, drawn):
    frames, labels = drawn
    lessons = next(kenyon.Source("pen", limit=4000, sequence=1 << 40))
    light, dark = bundled.copy(), bundled.copy()
    light.partial_fit(255 - lessons.frames[:500], lessons.labels[:500], teach=True)
    assert light.copy().score(255 - frames, labels) > 0.95
    dark.partial_fit(255 - lessons.frames, lessons.labels, teach=True, ink="light")
    with pytest.warns(kenyon.KenyonWarning, match="dark on light"):
        kept = dark.copy().answer(255 - frames)
    assert np.array_equal(kept.confidence, dark.answer(255 - frames, ink="light").confidence)


def test_small_bytes_stay_for_a_model_whose_threshold_is_below_them(frames):
    small = frames // 16
    small[:, :14] //= 3
    settings = {"threshold": 7, **SMALL}
    as_they_are = kenyon.Model.create(small, value_range=(0, 255), **settings)
    assert kenyon.Model.create(small, **settings).hash == as_they_are.hash
    assert kenyon.Model.create(small, value_range=(0, 15), **settings).hash != as_they_are.hash


def test_a_dark_frames_noise_is_not_stretched(drawn):
    frames = drawn[0].copy()
    frames[1] = np.random.default_rng(0).integers(0, 6, (28, 28))
    frames[2] //= 16
    for array in (frames, frames.astype("f4")):
        np.save("array.npy", array)
        read = next(kenyon.Source("array.npy")).frames
        assert np.array_equal(read[:2], frames[:2]) and read[2].max() == 255


def test_one_dark_frame_is_found_in_a_large_array(drawn):
    bundled = kenyon.load(threads=3)
    frames = np.resize(drawn[0], (5000, 28, 28))
    wanted = bundled.answer(frames).confidence
    frames[-2] = 255 - frames[-2]
    assert np.array_equal(bundled.answer(frames).confidence, wanted)


def test_scikit_learns_digits_share_one_scale():
    counts = np.zeros((2, 8, 8))
    counts[:, 1:7, 3:5] = 8
    counts[:, 4, 3] = 16, 14
    np.save("array.npy", counts)
    assert next(kenyon.Source("array.npy")).frames[:, 1, 3].tolist() == [128, 128]


def test_the_client_shows_a_servers_warning(drawn):
    with Rig() as rig:
        server = rig.serve("--from", "bundled", "--model", "taught")
        with kenyon.Client(server.endpoint) as client:
            answers = client.answer(drawn[0][0])
            with pytest.warns(kenyon.KenyonWarning, match="07") as told:
                client.reward(answers, labels="07")
    assert told[0].filename == __file__


def test_transposing_swaps_the_sides(frames):
    narrow = np.ascontiguousarray(frames[:300, :, 4:24])
    Path("idx").write_bytes(driver.idx(narrow.transpose(0, 2, 1)))
    assert np.array_equal(next(kenyon.Source("idx", transpose=True)).frames, narrow)
    made = kenyon.Model.create(narrow.transpose(0, 2, 1), transpose=True, **SMALL)
    assert made.hash == kenyon.Model.create(narrow, **SMALL).hash


def test_an_unknown_range_is_refused_with_the_option(served, bundled, drawn):
    array = drawn[0] * 4.0
    with pytest.raises(kenyon.ArgumentError, match="value_range="):
        bundled.answer(array)
    assert '"value_range"' in reply_to(served[1], array)["error"]
    np.save("array.npy", array)
    assert "--value-range" in driver.kenyon("read", "array.npy", status=1).err
    answers = every_route(array, served, bundled, value_range=(0, 1020))
    assert np.array_equal(answers.confidence, bundled.answer(drawn[0]).confidence)


@pytest.mark.parametrize(
    "bad",
    [{"ink": "blue"}, {"transpose": "yes"}, {"value_range": [5, 5]}, {"value_range": [0, 1, 2]}],
)
def test_a_bad_declaration_is_refused(bad, served, bundled, drawn):
    (name,) = bad
    with pytest.raises(kenyon.ArgumentError, match=name):
        bundled.answer(drawn[0], **bad)
    assert name in reply_to(served[1], drawn[0], **bad)["error"]
    if name != "transpose":
        driver.kenyon("read", "pen", *flags(bad), status=2)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_picture_with_few_bits_in_sixteen(bits, served, bundled, drawn):
    row = Image.fromarray(np.hstack(drawn[0][:4])).resize((336, 84), Image.BICUBIC)
    grey = np.asarray(ImageOps.expand(row, 30))
    deep = ((0.8 - grey / 400) * 2**bits).astype(np.uint16)
    wanted, png = "".join(drawn[1][:4]), io.BytesIO()
    Image.fromarray(deep).save(png, "PNG")
    header = f"{deep.shape[1]} {deep.shape[0]} 65535\n"
    binary = f"P5 {header}".encode() + deep.astype(">u2").tobytes()
    text = f"P2 {header}{' '.join(map(str, deep.ravel()))}\n".encode()
    for picture in (deep, png.getvalue(), binary, text):
        assert bundled.read(picture).text == wanted
    assert "".join(listed(reply_to(served[1], deep)["answers"])[0]) == wanted
    for name, order in (("gray16le", "<u2"), (f"gray{bits}be", ">u2")):
        Path("raw").write_bytes(deep.astype(order).tobytes())
        ((_, answers),) = bundled.stream("raw", raw_shape=deep.shape, raw_format=name)
        assert "".join(answers.names) == wanted


def test_real_data_gets_no_warning_and_stays_as_it_is(data, bundled):
    paths = sorted(data.glob("**/*images-idx3-ubyte.gz"))
    assert paths
    for path in paths:
        frames = next(kenyon.Source(path, limit=4096, batch=4096, ink="light")).frames
        checked = kenyon.frames.Frames(frames, bundled._target())
        assert np.shares_memory(next(checked.pieces())[1], frames), path
