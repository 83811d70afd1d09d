"""Numbers in pictures, as the command reads them."""

import pickle

import pytest

import kenyon
from papers import display, paper, printed_line, read_lines


def test_numbers_are_the_commands():
    printed_line("-12.5     307").save("a.png")
    reading = kenyon.load().read("a.png")
    assert reading.text == "-12.5 307"
    assert [number.digits for number in reading.numbers] == [range(3), range(3, 6)]
    for number, record in zip(reading.numbers, read_lines("a.png", "--readings"), strict=True):
        assert (number.value, list(number.box)) == (record["value"], record["box"])
        assert number.confidence == pytest.approx(record["confidence"], abs=0.001)


def test_a_pattern():
    model = kenyon.load()
    assert model.read(paper("2035", "4"), pattern="##:##").text == "20:35"
    assert model.read(paper("2035"), pattern="##:##").numbers[0].value is None
    with pytest.raises(kenyon.ArgumentError, match="no placeholder for a digit"):
        model.read(paper("2"), pattern="kg")
    with pytest.raises(kenyon.ArgumentError, match="needs a model with a detector"):
        kenyon.load("bundled-0.1").read(paper("2"), pattern="#")


def test_a_stream_of_pictures_is_searched_by_the_detector():
    display("2468", 200).save("a.png")
    ((_, answers),) = kenyon.load().stream("a.png")
    assert "".join(answers.names) == "2468"


@pytest.mark.parametrize("is_live", [False, True])
def test_teaching_a_whole_reading(is_live):
    model, picture = kenyon.load(), display("9", other_forms={"9": 0x4F})
    reader = model.live() if is_live else model
    assert reader.read(picture).text == "3"
    for _ in range(6):
        model.teach(picture, "9")
    assert reader.read(picture).text == pickle.loads(pickle.dumps(model)).read(picture).text == "9"
    before = model.hash
    with pytest.raises(kenyon.FormatError, match="cannot be aligned"):
        model.teach(paper(), "123")
    assert model.hash == before
