"""The guarded HTTP client. Requests go only to servers that these tests start."""

import gzip
import itertools
import socket
import ssl
import subprocess
import threading
import time
import tracemalloc
import zlib
from ipaddress import ip_address

import pytest
from django.core.exceptions import ImproperlyConfigured

from pippa.base import environment
from pippa.base.http import guard
from pippa.base.http.guard import CutOff, GuardError, Reason
from tests.support.web_site import web_site


@pytest.fixture
def site(settings):
    with web_site() as site:
        settings.PIPPA_PRIVATE_HOSTS = [site.endpoint]
        yield site


@pytest.fixture
def unlisted():
    with web_site() as site:
        site.serve("/", "secret")
        yield site


def reason(function, *args, **kwargs):
    with pytest.raises(GuardError) as raised:
        function(*args, **kwargs)
    return raised.value.reason


def drip(first):
    yield first
    while True:
        time.sleep(0.02)
        yield b"a"


NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 127.8.9.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 100.100.100.100
    192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 fe80::1 fec0::1 ff0e::1
    fd7a:115c:a1e0::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2002:7f00:1:: 2001::1 2001:db8::1
"""


def test_only_public_addresses_pass_the_check():
    assert [a for a in NOT_PUBLIC.split() if guard.is_public(ip_address(a))] == []
    public = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"]
    assert all(guard.is_public(ip_address(address)) for address in public)


@pytest.mark.parametrize(
    "url",
    [
        *["", "example.org", "file:///a", "ftp://example.org", "http://", "http://a:b@example.org"],
        *["http://example.org:99999", "http://example.org:0", "http://[::1", "http://example.org/\r\nA: b"],
        *["http://xn--/", "http://example.org/\ud800"],
    ],
)
def test_only_http_addresses_are_accepted(url):
    assert reason(guard.check, url) == Reason.INVALID


def test_a_form_can_refuse_an_address_without_a_request(settings):
    settings.PIPPA_PRIVATE_HOSTS = [("nas", 8080)]
    for url in ("https://10.0.0.1/", "https://[::1]/", "https://localhost./", "https://a.localhost/"):
        assert reason(guard.check, url) == Reason.PRIVATE
    assert reason(guard.check, "http://example.org/", https_only=True) == Reason.INVALID
    guard.check("https://example.org/", https_only=True)
    guard.check("http://NAS:8080/", https_only=True)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_not_reached_however_it_is_written(site, unlisted, host):
    url = f"http://{host}:{unlisted.server_port}/"
    assert reason(guard.get, url) == reason(guard.post, url, b"") == Reason.PRIVATE
    assert unlisted.visits == []


def test_each_redirect_is_checked(site, unlisted):
    assert reason(guard.get, site.serve("/a", status=302, Location=unlisted.url)) == Reason.PRIVATE
    assert reason(guard.get, site.serve("/b", status=302, Location="file:///a")) == Reason.INVALID
    assert reason(guard.get, site.serve("/c", status=302, Location="/c")) == Reason.REDIRECTS
    assert unlisted.visits == []


def test_a_key_does_not_follow_a_redirect_to_another_host(site, unlisted, settings):
    settings.PIPPA_PRIVATE_HOSTS = [site.endpoint, unlisted.endpoint]
    response = guard.get(site.serve("/", status=301, Location=f"{unlisted.url}/"), headers={"X-Key": "k"})
    assert (response.url, response.body) == (f"{unlisted.url}/", b"secret")
    assert [site.visits[0].headers["X-Key"], unlisted.visits[0].headers["X-Key"]] == ["k", None]


def test_trust_in_a_configured_address_does_not_follow_its_redirect(site, unlisted, settings):
    settings.PIPPA_PRIVATE_HOSTS = []
    assert guard.get(site.serve("/", "mine"), trusted=True).body == b"mine"
    url = site.serve("/away", status=302, Location=unlisted.url)
    assert reason(guard.get, url, trusted=True) == Reason.PRIVATE


def test_a_name_is_resolved_once_so_the_checked_address_is_the_one_connected_to(site, monkeypatch):
    resolve, asked = socket.getaddrinfo, []

    def to_loopback(host, *args, **kwargs):
        asked.append(host)
        return resolve("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    site.serve("/", "hello")
    assert guard.get(f"http://site.test:{site.server_port}/").body == b"hello"
    assert asked.count("site.test") == 1
    assert site.visits[0].headers["Host"] == f"site.test:{site.server_port}"


@pytest.mark.slow
def test_a_certificate_must_be_trusted_and_name_the_host(settings, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(f"{command} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with web_site(server) as site:
        settings.PIPPA_PRIVATE_HOSTS = [site.endpoint]
        site.serve("/", "hello")
        by_name = f"https://localhost:{site.server_port}/"
        assert reason(guard.get, by_name) == Reason.CERTIFICATE
        monkeypatch.setattr(
            guard, "_ssl_context", lambda: ssl.create_default_context(cafile=tmp_path / "cert")
        )
        assert guard.get(by_name).body == b"hello"
        assert reason(guard.get, f"https://{site.host}/") == Reason.CERTIFICATE


def test_a_lookup_that_hangs_is_given_up(site, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: released.wait())
    assert reason(guard.get, site.url, seconds=0.05) == Reason.TIMEOUT
    released.set()


def test_a_proxy_in_the_environment_is_not_used(site, unlisted, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, unlisted.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert guard.get(site.serve("/", "direct")).body == b"direct"
    assert unlisted.visits == []


def test_a_post_is_sent_once_and_its_redirect_is_not_followed(site):
    response = guard.post(site.serve("/", status=307, Location="/other"), b"body", headers={"TTL": "5"})
    assert response.status == 307
    assert [(v.method, v.body, v.headers["TTL"]) for v in site.visits] == [("POST", b"body", "5")]


def test_a_body_is_cut_off_in_size(site):
    response = guard.get(site.serve("/", lambda: itertools.repeat(b"a" * 4096)), max_bytes=10_000)
    assert (len(response.body), response.cut_off) == (10_000, CutOff.SIZE)
    assert guard.get(site.serve("/exact", "a" * 100), max_bytes=100).cut_off is None


def test_a_gigabyte_of_gzip_is_cut_off_without_being_inflated(site):
    packer = zlib.compressobj(wbits=31)
    first, more = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    url = site.serve("/", first + more * 1023, Content_Encoding="gzip")
    tracemalloc.start()
    try:
        response = guard.get(url, max_bytes=100_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(response.body), response.cut_off) == (100_000, CutOff.SIZE)
    assert peak < 10 * 2**20


def test_a_compressed_body_is_whole_or_says_that_it_is_not(site):
    packed = gzip.compress(b"hello" * 1000)
    whole = guard.get(site.serve("/", packed, Content_Encoding="gzip"))
    assert (whole.body, whole.cut_off) == (b"hello" * 1000, None)
    assert guard.get(site.serve("/", packed[:-9], Content_Encoding="gzip")).cut_off == CutOff.CONNECTION
    assert reason(guard.get, site.serve("/", "not gzip", Content_Encoding="gzip")) == Reason.BAD_RESPONSE
    assert reason(guard.get, site.serve("/", "x", Content_Encoding="br")) == Reason.BAD_RESPONSE


@pytest.mark.slow
def test_a_response_that_never_ends_is_cut_off_in_time(site):
    response = guard.get(site.serve("/", lambda: drip(b"start")), seconds=1)
    assert (response.body[:5], response.cut_off) == (b"start", CutOff.TIME)
    slow_headers = site.serve("/", lambda: drip(b"HTTP/1.1 200 OK\r\nA: "), status=None)
    assert reason(guard.get, slow_headers, seconds=0.1) == Reason.TIMEOUT


def test_a_dropped_connection_is_not_taken_for_the_whole_body(site):
    response = guard.get(site.serve("/", "half", Content_Length="8"))
    assert (response.body, response.cut_off) == (b"half", CutOff.CONNECTION)


def test_private_hosts_are_read_as_hosts_and_ports(monkeypatch):
    monkeypatch.setenv("HOSTS", "NAS:8080, [::1]:80,")
    assert environment.endpoints("HOSTS") == [("nas", 8080), ("::1", 80)]
    for value in ("nas", "nas:http", "http://nas:80", "nas:80/wiki", ":80"):
        monkeypatch.setenv("HOSTS", value)
        with pytest.raises(ImproperlyConfigured, match="HOST:PORT"):
            environment.endpoints("HOSTS")
