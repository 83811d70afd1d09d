import re
import shutil

import pytest

from driver import PATIENCE, kenyon
from site_fixtures import broker, camera, site  # noqa: F401
from viewer import printed

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture(scope="session")
def mnist(data):
    """The arguments that name its test set."""
    images, labels = "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"
    return data / "mnist" / images, "--labels", data / "mnist" / labels


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A model that starts quickly, reads most digits, and takes frames as they are."""
    path = tmp_path_factory.mktemp("small") / "small.kenyon"
    kenyon("learn", "pen", "--frames", 3000, "--cells", 1000, "--deskew", 0, "--model", path)
    return path


def write_film(path, picture):
    header = f"YUV4MPEG2 W{picture.width} H{picture.height} F10:1 Ip A1:1 C420jpeg\n".encode()
    no_colour = b"\x80" * (picture.width * picture.height // 2)
    path.write_bytes(header + 2 * (b"FRAME\n" + picture.tobytes() + no_colour))


@pytest.fixture(scope="module")
def browser(tmp_path_factory, has_page):
    from playwright.sync_api import expect, sync_playwright  # so the other tests run without

    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    film = tmp_path_factory.mktemp("camera") / "digits.y4m"
    write_film(film, printed("4 0 7"))
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"]
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a viewer's page, which must then throw nothing and ask no other host."""
    from playwright.sync_api import expect

    contexts, faults = [], []

    def visit(viewer, width=1240, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 860}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(viewer.url)
        expect(page.locator("#link")).not_to_have_text(re.compile("onnect"))
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
