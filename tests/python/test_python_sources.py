import io
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import driver
import kenyon
from papers import encoded, paper, read_lines
from python_rig import SMALL


def as_lines(reading):
    boxes = [[int(box[side]) for side in ("x", "y", "width", "height")] for box in reading.boxes]
    return list(zip(reading.answers.names.tolist(), boxes, strict=True))


def test_a_photo_in_any_form_is_read_as_the_command_reads_it(bundled):
    page = paper("2048", "73")
    page.save("page.png")
    theirs = [(line["answer"], line["box"]) for line in read_lines("page.png")]
    grey = np.asarray(page)
    forms = ["page.png", Path("page.png"), encoded(page), page, grey / 255, np.asfortranarray(grey)]
    forms += [page.convert(mode) for mode in ("RGB", "RGBA", "LA")]
    forms += [page.convert("RGB").quantize(), grey.astype(np.uint16) * 257]
    for form in forms:
        assert as_lines(bundled.read(form)) == theirs
    assert bundled.read("page.png").text == "2048\n73"
    assert bundled.read(paper()).text == ""


def test_a_pillow_image_is_turned_upright_as_its_file_is(bundled):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(paper("2048").rotate(90, expand=True), "JPEG", exif=exif)
    assert bundled.read(data).text == bundled.read(Image.open(io.BytesIO(data))).text == "2048"


def test_small_pictures_make_the_frames_that_a_source_makes():
    frame = next(kenyon.Source("pen", limit=1)).frames[0]
    cropped = paper("5").crop((25, 20, 95, 105)).resize((40, 50))
    for picture in (frame, 255 - frame, np.asarray(cropped), np.full((30, 30), 200, np.uint8)):
        Image.fromarray(picture).save("small.png")
        theirs = [frame.tolist() for batch in kenyon.Source("small.png") for frame in batch.frames]
        assert kenyon.find_digits(picture).frames.tolist() == theirs
    assert kenyon.find_digits(paper("55"), single=True, shape=(20, 16)).frames.shape == (1, 20, 16)


def test_colours_may_be_in_opencvs_order():
    colours = np.asarray(paper("25").convert("RGB")).copy()
    colours[:, :200, 0] //= 2
    wanted = kenyon.find_digits(colours).frames
    assert np.array_equal(kenyon.find_digits(colours[:, :, ::-1], bgr=True).frames, wanted)


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        ("absent.jpg", FileNotFoundError, "absent.jpg"),
        (b"words", ValueError, "the picture"),
        (b"", ValueError, "the picture"),
        (np.zeros((3, 50, 50)), ValueError, "channels last"),
        (np.zeros((0, 50)), ValueError, "0"),
        (None, TypeError, "NoneType"),
    ],
)
def test_bad_pictures_are_refused(bad, error, words):
    with pytest.raises(error, match=words):
        kenyon.find_digits(bad)


def test_learning_from_a_source_gives_the_commands_model(frames, labels):
    images, _, truth = driver.write_set("a", frames, labels)
    given = (images, "--labels", truth, *driver.SMALL, "--passes", 2, "--shuffle", "--augment")
    theirs = driver.summarize("learn", *given, "--model", "theirs")
    source = kenyon.Source(images, truth, passes=2, shuffle=True, augment=True, batch=700)
    assert (source.count, source.shape, source.label_names) == (3000, (28, 28), tuple("0123456789"))
    model = kenyon.Model.create(source.sample(), source.label_names, **SMALL)
    for batch in source:
        model.partial_fit(batch.frames, batch.labels)
    assert model.hash == theirs["model_hash"]


def test_a_stream_names_its_pictures_and_warns_of_what_it_skips(bundled):
    Path("set/4").mkdir(parents=True)
    paper("44").save("set/4/a.png")
    paper("7").save("set/loose.png")
    Path("set/4/cut.png").write_bytes(encoded(paper("4"))[:100])
    with pytest.warns(kenyon.KenyonWarning, match="cut.png"), kenyon.Source("set") as source:
        seen = [
            (source.name_of(origin), label, name)
            for batch, answers in bundled.stream(source)
            for origin, label, name in zip(batch.origins, batch.labels, answers.names, strict=True)
        ]
    assert seen == [("set/4/a.png", "4", "4")] * 2 + [("set/loose.png", None, "7")]


def test_the_frames_before_a_fault_come_first_and_closing_ends_a_wait(frames):
    for is_cut in (True, False):
        reader, writer = os.pipe()
        os.write(writer, driver.idx(frames[:9])[: 16 + 784 * 5])
        source, count = kenyon.Source(f"/dev/fd/{reader}"), 0
        while count < 5:
            count += len(next(source))
        if is_cut:
            os.close(writer)
            with pytest.raises(kenyon.FormatError):
                next(source)
        else:
            threading.Timer(0.1, source.close).start()
            assert next(source, None) is None
            os.close(writer)
        os.close(reader)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"sources": "absent"}, FileNotFoundError, "absent"),
        ({"sources": []}, ValueError, "at least one source"),
        ({"sources": "pen", "labels": "x"}, ValueError, "each file of labels"),
        ({"sources": "pen", "limit": -1}, ValueError, "limit must be from 0"),
        ({"sources": "pen", "limit": 1.5}, TypeError, "whole number"),
        ({"sources": "pen", "batch": 0}, ValueError, "batch must be from 1"),
        ({"sources": "pen", "shuffle": "yes"}, ValueError, "'sorted'"),
        ({"sources": np.zeros((2, 784))}, TypeError, "path"),
    ],
)
def test_bad_sources_are_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        kenyon.Source(**arguments)


def test_the_settings_of_cameras_and_certificates_reach_the_library(monkeypatch):
    given = []
    monkeypatch.setattr(kenyon.Source, "_start", lambda _, parts, settings: given.append(settings))
    camera = {"camera_width": 640, "camera_height": 480, "camera_format": "mjpeg"}
    kenyon.Source("pen", **camera, camera_rate=7.5, tls_ca=Path("ca.pem"), tls_check=False)
    (settings,) = given
    assert (settings.camera_width, settings.camera_height) == (640, 480)
    assert (settings.camera_format, settings.camera_rate) == (b"mjpeg", b"7.5")
    assert (settings.tls_ca, settings.tls_check) == (b"ca.pem", kenyon._abi.KN_TLS_NO_VERIFY)
    with pytest.raises(kenyon.ArgumentError, match="tls_check"):
        kenyon.Source("pen", tls_check="perhaps")
