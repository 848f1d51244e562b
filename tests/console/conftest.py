"""A daemon in a folder of its own, and a page of Chromium that may log no error."""

import json
import os
import shutil
import sqlite3
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


class Catalog:
    def __init__(self, folder):
        self.folder = folder
        self.daemon = None
        self.url = None
        self.run("init", "--sample")

    def run(self, *arguments):
        command = [os.environ["TRIBUTARY"], *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def show(self, entry):
        return json.loads(self.run("show", entry, "--json"))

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
        command = [os.environ["TRIBUTARY"], "serve", "--listen", "127.0.0.1:0", "--json"]
        with open(self.folder / "log", "w") as log:
            self.daemon = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=log)
        self.url = json.loads(self.daemon.stdout.readline())["url"]

    def page_of(self, entry, query=""):
        return f"{self.url}/{self.show(entry)['name'].replace('%', '%25')}{query}"


@pytest.fixture
def catalog(tmp_path):
    """The sample shop, not yet synced or served."""
    made = Catalog(tmp_path)
    yield made
    if made.daemon:
        made.daemon.kill()
        made.daemon.communicate()
        assert "panicked" not in (tmp_path / "log").read_text()


@pytest.fixture
def shop(catalog):
    catalog.run("sync")
    catalog.serve()
    return catalog


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is not installed; see tests/servers/browser.sh"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def errors():
    """What the page logged, threw, alerted or asked another host for."""
    return []


@pytest.fixture
def page(browser, errors):
    context = browser.new_context(permissions=["clipboard-read"], viewport={"width": 1360, "height": 860})
    context.set_default_timeout(30_000)
    page = context.new_page()
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda it: it.url.startswith("http://127.0.0.1:") or errors.append(it.url))
    page.on("dialog", lambda it: it.accept() if it.type == "confirm" else errors.append(it.message) or it.dismiss())
    yield page
    context.close()
    assert errors == []
