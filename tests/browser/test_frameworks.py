"""Unmodified projects, started in panes, opened by their chip's URL under a host name."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import Error, expect

from tests.support import needs
from tests.support.frameworks import (
    FRAMEWORKS,
    Api,
    expect_picture,
    open_chip,
    project,
    replace_in,
    vite_project,
)
from tests.support.herdr import free_port


def test_the_far_phone_cannot_reach_localhost(herdr, daemon, far_phone, home, tailnet):
    pane = herdr.open(home)
    port = pane.serve("::")
    open_chip(far_phone, daemon, pane)
    reaches = "(url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false)"
    assert far_phone.evaluate(reaches, f"http://{tailnet.NAME}:{port}")
    for host in ("localhost", "app.localhost", "127.0.0.1", "[::1]", "0.0.0.0"):
        with pytest.raises(Error, match="ERR_NAME_NOT_RESOLVED"):
            far_phone.context.new_page().goto(f"http://{host}:{port}")


@pytest.mark.parametrize("options", ["", "-- --host"], ids=["localhost", "refusing-the-name"])
def test_vite_hot_reloads(herdr, daemon, far_phone, home, options):
    app = vite_project(home / "app", "react")
    pane = herdr.open(app)
    pane.run(f"npm run dev {options}")
    open_chip(far_phone, daemon, pane)
    far_phone.get_by_role("button", name="Count is 0").tap()
    replace_in(app / "src/App.jsx", "Count is", "Tapped")
    expect(far_phone.get_by_role("button", name="Tapped 1")).to_be_visible()  # Its state was kept.


def test_vite_with_a_port_for_hot_reload_outlives_a_restart_of_crook(
    herdr, daemon, far_phone, home
):
    app = vite_project(home / "app", "react")
    hot_reload = f"server: {{ hmr: {{ port: {free_port()} }} }},"
    replace_in(app / "vite.config.js", "plugins:", f"{hot_reload} plugins:")
    pane = herdr.open(app)
    pane.run("npm run dev")
    with far_phone.expect_console_message(lambda message: "[vite] connected" in message.text):
        open_chip(far_phone, daemon, pane)
    daemon.stop()
    replace_in(app / "src/App.jsx", "Count is", "Tapped")
    daemon.start()
    expect(far_phone.get_by_role("button", name="Tapped 0")).to_be_visible()


def test_vite_logs_in_to_an_api_on_another_port(herdr, daemon, far_phone, home, tailnet):
    app = vite_project(home / "app", "react")
    shutil.copytree(FRAMEWORKS / "login", app, dirs_exist_ok=True)
    api, pane = Api(herdr, daemon, app), herdr.open(app)
    pane.run("npm run dev")
    open_chip(far_phone, daemon, pane)
    expect(far_phone.get_by_role("heading")).to_have_text("Logged out")
    expect(far_phone.get_by_role("status")).to_have_text("one new order")
    expect_picture(far_phone.get_by_alt_text("Logo"))
    far_phone.get_by_role("button", name="Log in").tap()
    expect(far_phone.get_by_role("heading")).to_have_text("Hello ada")
    far_phone.reload()
    expect(far_phone.get_by_role("heading")).to_have_text("Hello ada")

    (preflight,), (login,) = api.saw("OPTIONS", "/login"), api.saw("POST", "/login")
    assert preflight["access-control-request-headers"] == "content-type"
    assert api.saw("GET", "/me")[-1]["cookie"] == "session=ada"
    for headers in (preflight, login, *api.saw("GET", "/me"), *api.saw("GET", "/events")):
        assert (headers["host"], headers["origin"]) == ("localhost:8000", "http://localhost:5173")
        assert headers["referer"] == "http://localhost:5173/"
        assert "crook" not in str(headers)

    far_phone.get_by_role("link", name="Terms").tap()
    expect(far_phone.get_by_role("heading")).to_have_text("The terms")


def test_webpack_hot_reloads_with_no_config(herdr, daemon, far_phone, home):
    app = project(home, "webpack")
    pane = herdr.open(app)
    pane.run("node_modules/.bin/webpack serve --mode development")
    with far_phone.expect_console_message(lambda line: "Server started" in line.text):
        open_chip(far_phone, daemon, pane)
    expect(far_phone.get_by_role("heading")).to_have_text("First title")
    far_phone.evaluate("window.sameDocument = true")
    replace_in(app / "src/title.js", "First", "Second")
    expect(far_phone.get_by_role("heading")).to_have_text("Second title")
    assert far_phone.evaluate("window.sameDocument")


FORM = """require("http").createServer((request, response) => {
  response.writeHead(200, {"Content-Type": "text/html", "Referrer-Policy": "no-referrer"});
  response.end(request.method == "POST" ? "posted" : "<form method=post><button>Go</button>");
}).listen(0, "127.0.0.1")"""


def test_a_form_posts_from_a_page_that_sends_no_referrer(herdr, daemon, far_phone, home):
    (home / "form.cjs").write_text(FORM)
    pane = herdr.open(home)
    pane.run(f"{needs.program('node')} form.cjs")
    open_chip(far_phone, daemon, pane)
    far_phone.get_by_role("button").tap()
    expect(far_phone.locator("body")).to_have_text("posted")


def test_django_takes_a_csrf_protected_form(herdr, daemon, far_phone, home):
    subprocess.run([sys.executable, "-m", "django", "startproject", "shop"], cwd=home, check=True)
    manage = [sys.executable, "manage.py"]
    subprocess.run([*manage, "migrate"], cwd=home / "shop", check=True, capture_output=True)
    pane = herdr.open(home / "shop")
    pane.run(f"{' '.join(manage)} runserver")
    open_chip(far_phone, daemon, pane)
    expect(far_phone.get_by_text("The install worked successfully")).to_be_visible()

    far_phone.goto(f"{far_phone.url}admin")
    far_phone.get_by_label("Username").fill("nobody")
    far_phone.get_by_label("Password").fill("wrong")
    far_phone.get_by_role("button", name="Log in").tap()
    expect(far_phone.get_by_text("Please enter the correct username")).to_be_visible()
