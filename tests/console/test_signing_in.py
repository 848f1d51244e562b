"""Tokens, rights, and the forms of other sites."""

import http.server
import threading

import pytest
from playwright.sync_api import expect
from steps import follow, press


@pytest.fixture
def guarded(catalog):
    for name, role in [("editor", "catalogEditor"), ("viewer", "catalogViewer")]:
        catalog.configure(f'[principals.{name}]\ntoken = "the-long-token-of-{name}"\nroles = ["{role}"]')
    catalog.run("sync")
    catalog.serve()
    return catalog


def sign_in(page, name):
    page.get_by_label("Token").fill(f"the-long-token-of-{name}")
    press(page, "Sign in")


def test_signing_in_leads_back_and_offers_only_what_is_allowed(guarded, page, errors):
    wanted = guarded.page_of("orders", "?column=total")
    page.goto(wanted)
    sign_in(page, "nobody")
    expect(page.get_by_role("alert")).to_contain_text("no principal's token")
    assert "401" in errors.pop()
    sign_in(page, "viewer")
    expect(page).to_have_url(wanted)
    expect(page.get_by_role("link", name="Classify")).to_have_count(0)
    assert page.evaluate("() => document.cookie") == ""
    follow(page, "Sources")
    expect(page.locator(".empty")).to_contain_text("syncViewer")
    press(page, "Sign out")
    page.goto(wanted)
    sign_in(page, "editor")
    expect(page.get_by_role("link", name="Classify")).to_be_visible()


def test_a_form_on_another_site_changes_nothing(guarded, page, errors):
    page.goto(guarded.url)
    sign_in(page, "editor")
    expect(page.locator(".user")).to_have_text("editor")
    form = f'<link rel=icon href="data:,"><form method=post action="{guarded.url}/glossary"><button name=called value=Evil>Go'

    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(form.encode())

    # On the same host, so the browser does send the cookie.
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        press(page, "Go")
        expect(page.locator(".empty")).to_contain_text("not sent from a page of this console")
        site.shutdown()
    assert "403" in errors.pop()
    assert "evil" not in guarded.run("ls")


def test_a_text_outlasts_a_session_that_ends(guarded, page, errors):
    page.goto(guarded.page_of("orders", "?edit=overview"))
    sign_in(page, "editor")
    page.get_by_label("Content", exact=True).fill("A long thought")
    other = page.context.new_page()
    other.goto(guarded.url)
    press(other, "Sign out")
    expect(other.get_by_label("Token")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("You are signed out")
    assert "401" in errors.pop()
    sign_in(other, "editor")
    expect(other.locator(".user")).to_have_text("editor")
    press(page, "Save")
    expect(page.locator(".description")).to_contain_text("A long thought")
