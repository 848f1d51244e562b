"""A daemon in a folder of its own, and a page of Chromium that may log no error."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


class Catalog:
    def __init__(self, folder):
        self.folder = folder
        self.daemon = None
        self.url = None
        self.run("init", "--sample")

    def run(self, *arguments, status=0):
        command = [os.environ["TRIBUTARY"], *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout

    def show(self, entry):
        return json.loads(self.run("show", entry, "--removed", "--json"))

    def aspect(self, entry, key):
        return self.show(entry)["aspects"][key]["data"]

    def configure(self, more):
        with open(self.folder / "catalog.toml", "a") as file:
            file.write(f"\n{more}\n")

    def sql(self, script, file="shop.db"):
        connection = sqlite3.connect(self.folder / file)
        connection.executescript(script)
        connection.close()

    def serve(self):
        """Once it has been stopped, it comes back at the same address."""
        address = self.url.removeprefix("http://") if self.url else "127.0.0.1:0"
        command = [os.environ["TRIBUTARY"], "serve", "--listen", address, "--json"]
        with open(self.folder / "log", "w") as log:
            self.daemon = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=log)
        self.url = json.loads(self.daemon.stdout.readline())["url"]

    def stop(self):
        self.daemon.kill()
        self.daemon.communicate()
        assert "panicked" not in (self.folder / "log").read_text()

    def page_of(self, entry, query=""):
        return f"{self.url}/{self.show(entry)['name'].replace('%', '%25')}{query}"


class Postgres:
    def __init__(self, url):
        self.url = url

    def sql(self, script):
        subprocess.run(["psql", "-qX", self.url, "-c", script], check=True)


@pytest.fixture
def catalog(tmp_path):
    """The sample shop, not yet synced or served."""
    made = Catalog(tmp_path)
    yield made
    if made.daemon:
        made.stop()


@pytest.fixture
def shop(catalog):
    catalog.run("sync")
    catalog.serve()
    return catalog


@pytest.fixture
def postgres():
    """A new database."""
    server, name = os.environ["TEST_POSTGRES"], f"console_{uuid.uuid4().hex}"
    Postgres(f"{server}/postgres").sql(f"CREATE DATABASE {name}")
    yield Postgres(f"{server}/{name}")
    Postgres(f"{server}/postgres").sql(f"DROP DATABASE {name} WITH (FORCE)")


def is_free(port):
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The port of an Iceberg catalog. It is a server of its own, as the lakes' tests count all that theirs holds."""
    offsets = [*range(5), *range(10_000, 10_005)]
    port = next(first for first in range(21_000, 22_000, 10) if all(is_free(first + it) for it in offsets))
    folder = tmp_path_factory.mktemp("lake")
    try:
        subprocess.run(["bash", Path(__file__).parent.parent / "servers/seaweedfs.sh", folder, str(port)], check=True)
        yield port
    finally:
        os.kill(int((folder / "pid").read_text()), signal.SIGKILL)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is not installed; see tests/servers/browser.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def errors():
    """What the page logged, threw or asked another host for, and the types of its dialogs other than `confirm`."""
    return []


@pytest.fixture
def page(browser, errors):
    context = browser.new_context(permissions=["clipboard-read"], viewport={"width": 1360, "height": 860})
    context.set_default_timeout(30_000)
    page = context.new_page()
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda it: it.url.startswith("http://127.0.0.1:") or errors.append(it.url))
    page.on("dialog", lambda it: it.accept() if it.type == "confirm" else errors.append(it.type) or it.dismiss())
    yield page
    context.close()
    assert errors == []
