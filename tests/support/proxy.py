"""A real nginx on loopback, running deploy/nginx.conf with only its addresses and certificate changed."""

import shutil
import signal
import ssl
import subprocess

import httpx

from tests.support.environment import ROOT
from tests.support.services import Missing, Service, listening
from tests.support.waiting import until

HOST = "pippa.example.net"

MAIN = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include pippa.conf;
}
"""


class Nginx(Service):
    stop_signal = signal.SIGTERM

    def __init__(self, upstream_port):
        self._program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
        if not self._program or not shutil.which("openssl"):
            raise Missing("Install nginx and openssl to run this test.")
        super().__init__()
        self.url = f"https://{HOST}:{self.port}"
        site = (ROOT / "deploy" / "nginx.conf").read_text()
        for documented, here in {
            "127.0.0.1:8000": f"127.0.0.1:{upstream_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/ssl/pippa": str(self.folder),
        }.items():
            assert documented in site
            site = site.replace(documented, here)
        (self.folder / "pippa.conf").write_text(site)
        (self.folder / "nginx.conf").write_text(MAIN)
        certify = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout privkey.pem"
            f" -out fullchain.pem -subj /CN={HOST} -addext subjectAltName=DNS:{HOST},IP:127.0.0.1"
        )
        subprocess.run(certify.split(), cwd=self.folder, check=True, capture_output=True)

    def start(self):
        command = [self._program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        self.process = subprocess.Popen(command)
        until(lambda: listening(self.port), what="nginx")

    def browser(self):
        """Sends what a browser at `url` would, without that name having to resolve."""
        return httpx.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            headers={"Host": f"{HOST}:{self.port}", "Origin": self.url},
            verify=ssl.create_default_context(cafile=self.folder / "fullchain.pem"),
            timeout=60,
            trust_env=False,
        )
