"""Certificates of https and rtsps cameras, with an authority that the tests make."""

import base64
import ssl

import pytest

from driver import kenyon
from videos import JPEGS, body, h264_units, mjpeg, needs_ffmpeg, needs_module, request, rtsp, server

pytestmark = [needs_module, needs_ffmpeg]
SCHEMES = ["https", "rtsps"]
PASSWORD = base64.b64encode(b"me:secret").decode()
CANNOT = "its certificate cannot be verified"


@pytest.fixture
def heard():
    """What the servers have been sent inside TLS."""
    return []


@pytest.fixture
def secured(keys, heard):
    """Wraps a visit in TLS, with the named certificate."""

    class Overheard(ssl.SSLSocket):
        def recv(self, size):
            heard.append((more := super().recv(size)).decode())
            return more

    def secured(certificate, visit):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sslsocket_class = Overheard
        context.load_cert_chain(keys / f"{certificate}.pem", keys / f"{certificate}.key")

        def secure_visit(connection):
            with context.wrap_socket(connection, server_side=True) as inside:
                visit(inside)

        return secure_visit

    return secured


def answer(status, header, then=None):
    def visit(connection):
        protocol = "RTSP/1.0" if "RTSP/1.0" in request(connection) else "HTTP/1.1"
        connection.sendall(f"{protocol} {status}\r\nCSeq: 1\r\n{header}\r\n\r\n".encode())
        if then:
            then(connection)

    return visit


def camera(scheme):
    """The visits of a camera that asks for a password."""
    challenge = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"'
    if scheme == "https":
        return [answer(*challenge), mjpeg("2035", 3)]
    return [answer(*challenge, then=rtsp(h264_units() * 2))]


def url(scheme, address, host="localhost"):
    return f"{scheme}://me:secret@{address.replace('127.0.0.1', host)}/camera"


def read(*arguments, status=0):
    done = kenyon("read", *arguments, status=(status, 1))
    if CANNOT in done.err:
        assert done.returncode == 1 and not done.out
        pytest.skip("this FFmpeg cannot verify such a host, and says so")
    assert done.returncode == status and "secret" not in done.out + done.err, done.err
    return done


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_private_authority(scheme, host, keys, secured, heard):
    with server(*(secured("right", visit) for visit in camera(scheme))) as address:
        done = read(url(scheme, address, host), "--tls-ca", keys / "ca.pem", "--frames", 4)
    assert done.out.endswith("\t2035\n") and "certificate" not in done.err
    assert PASSWORD in "".join(heard)


@pytest.mark.parametrize(
    ("certificate", "host", "trusts_ca"),
    [
        ("misnamed", "localhost", True),
        ("misnamed", "127.0.0.1", True),
        ("unsigned", "localhost", True),
        ("right", "localhost", False),
    ],
)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_wrong_certificate_is_sent_nothing(
    scheme, certificate, host, trusts_ca, keys, secured, heard
):
    options = ["--tls-ca", keys / "ca.pem"] if trusts_ca else ["--tls-verify"]
    with server(*(secured(certificate, visit) for visit in camera(scheme))) as address:
        done = kenyon("read", url(scheme, address, host), *options, status=1)
    assert "no verified TLS connection" in done.err or CANNOT in done.err
    assert not "".join(heard)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_without_the_options_it_works_and_warns(scheme, secured):
    with server(*(secured("unsigned", visit) for visit in camera(scheme))) as address:
        done = read(url(scheme, address), "--frames", 4)
    assert done.out.endswith("\t2035\n")
    assert "not checked" in done.err and "--tls-verify" in done.err and "--tls-ca" in done.err


def test_a_camera_that_signs_its_own_certificate(keys, secured):
    with server(secured("unsigned", body(JPEGS[0]))) as address:
        assert read(url("https", address), "--tls-ca", keys / "unsigned.pem").out.endswith(
            "\t2035\n"
        )


def test_the_warning_can_be_declined(secured):
    with server(secured("unsigned", body(JPEGS[0]))) as address:
        done = read(url("https", address), "--no-tls-verify")
    assert done.out.endswith("\t2035\n") and "certificate" not in done.err


def test_a_missing_file_of_authorities():
    with server(request) as address:
        done = kenyon("read", url("https", address), "--tls-ca", "absent.pem", status=1)
    assert "absent.pem: cannot read" in done.err


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_reconnection_is_verified(scheme, keys, secured, heard):
    later = []
    visits = [secured("right", visit) for visit in camera(scheme)]
    visits += [secured("misnamed", lambda connection: later.append(request(connection)))] * 9
    with server(*visits) as address:
        done = read(url(scheme, address), "--tls-ca", keys / "ca.pem", "--reconnect", 1, status=1)
    assert "\t2035\n" in done.out and "no verified TLS connection" in done.err and not later


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_redirect_to_a_wrong_certificate(scheme, keys, secured, heard):
    with server(*(secured("misnamed", visit) for visit in camera(scheme))) as wrong:
        moved = answer("302 Found", f"Location: {url(scheme, wrong)}")
        with server(secured("right", moved)) as address:
            done = read(url(scheme, address), "--tls-ca", keys / "ca.pem", status=1)
    assert ("redirects" if scheme == "rtsps" else "no verified TLS connection") in done.err
    assert "".join(heard).count("\r\n\r\n") == 1 and PASSWORD not in "".join(heard)


def test_a_redirect_out_of_tls(keys, secured):
    with server(body(JPEGS[0])) as plain:
        moved = answer("302 Found", f"Location: http://{plain}/")
        with server(secured("right", moved)) as address:
            done = read(url("https", address), "--tls-ca", keys / "ca.pem", status=1)
    assert "redirects to an address without TLS" in done.err and not done.out


def test_a_playlist_is_not_followed(keys, secured, heard):
    with server(secured("misnamed", request)) as wrong:
        lines = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url('https', wrong)}.ts\n"
        playlist = body(lines.encode(), kind="application/vnd.apple.mpegurl")
        with server(secured("right", playlist)) as address:
            read(url("https", address) + ".m3u8", "--tls-ca", keys / "ca.pem", status=1)
    assert "".join(heard).count("GET") == 1
