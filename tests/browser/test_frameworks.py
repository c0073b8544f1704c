"""Unmodified projects, started in panes, opened by their chip's URL under a host name."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support import needs
from tests.support.frameworks import FRAMEWORKS, replace_in, vite_project


def open_chip(phone, daemon, pane, tailnet):
    chip = daemon.watch(host=tailnet.NAME).chip(pane, "dev_server_local", action="open_url")
    phone.goto(chip["params"]["url"], timeout=90_000)
    assert phone.url.startswith(f"http://{tailnet.NAME}:")
    assert "crook_preview" not in phone.url


@pytest.mark.parametrize("options", ["", "-- --host"], ids=["localhost", "refusing-the-name"])
def test_vite_hot_reloads(herdr, daemon, phone, home, tailnet, options):
    project = vite_project(home / "app", "react")
    pane = herdr.open(project)
    pane.run(f"npm run dev {options}")
    open_chip(phone, daemon, pane, tailnet)
    phone.get_by_role("button", name="Count is 0").tap()
    replace_in(project / "src/App.jsx", "Count is", "Tapped")
    expect(phone.get_by_role("button", name="Tapped 1")).to_be_visible()  # Its state was kept.


FORM = """require("http").createServer((request, response) => {
  response.writeHead(200, {"Content-Type": "text/html", "Referrer-Policy": "no-referrer"});
  response.end(request.method == "POST" ? "posted" : "<form method=post><button>Go</button>");
}).listen(0, "127.0.0.1")"""


def test_a_form_posts_from_a_page_that_sends_no_referrer(herdr, daemon, phone, home, tailnet):
    (home / "form.cjs").write_text(FORM)
    pane = herdr.open(home)
    pane.run(f"{needs.program('node')} form.cjs")
    open_chip(phone, daemon, pane, tailnet)
    phone.get_by_role("button").tap()
    expect(phone.locator("body")).to_have_text("posted")


def test_django_takes_a_csrf_protected_form(herdr, daemon, phone, home, tailnet):
    subprocess.run([sys.executable, "-m", "django", "startproject", "shop"], cwd=home, check=True)
    manage = [sys.executable, "manage.py"]
    subprocess.run([*manage, "migrate"], cwd=home / "shop", check=True, capture_output=True)
    pane = herdr.open(home / "shop")
    pane.run(f"{' '.join(manage)} runserver")
    open_chip(phone, daemon, pane, tailnet)
    expect(phone.get_by_text("The install worked successfully")).to_be_visible()

    phone.goto(f"{phone.url}admin")
    phone.get_by_label("Username").fill("nobody")
    phone.get_by_label("Password").fill("wrong")
    phone.get_by_role("button", name="Log in").tap()
    expect(phone.get_by_text("Please enter the correct username")).to_be_visible()


NEXT_APP = {
    "layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
    "action.js": '"use server"; export async function double(n) { return n * 2; }',
    "other/page.js": "export default function Other() { return <h1>The other page</h1>; }",
    "page.js": """"use client";
        import Link from "next/link";
        import { useEffect, useState } from "react";
        import { double } from "./action";
        export default function Page() {
          const [n, set] = useState(0);
          useEffect(() => set((n) => n || 21), []);
          return <><button onClick={async () => set(await double(n))}>Value {n}</button>
            <Link href="/other">Onward</Link></>;
        }""",
}


@pytest.mark.next
@pytest.mark.timeout(300)
def test_next_hot_reloads_navigates_and_runs_a_server_action(herdr, daemon, phone, home, tailnet):
    project = home / "app"
    shutil.copytree(FRAMEWORKS / "next", project, symlinks=True)
    for name, source in NEXT_APP.items():
        (project / "app" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "app" / name).write_text(source)
    pane = herdr.open(project)
    pane.run("NEXT_TELEMETRY_DISABLED=1 node_modules/.bin/next dev")
    open_chip(phone, daemon, pane, tailnet)
    phone.get_by_role("button", name="Value 21").tap()
    expect(phone.get_by_role("button", name="Value 42")).to_be_visible()
    replace_in(project / "app/page.js", "Value", "Edited")
    expect(phone.get_by_role("button", name="Edited 42")).to_be_visible()
    phone.evaluate("window.sameDocument = true")
    phone.get_by_role("link", name="Onward").tap()
    expect(phone.get_by_role("heading", name="The other page")).to_be_visible()
    assert phone.evaluate("window.sameDocument")
