"""The page and a preview over HTTPS, at a tailnet name that this machine cannot resolve."""

import base64
import hashlib
import shutil

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect

from tests.support.browser import chip, visit
from tests.support.frameworks import FRAMEWORKS, Api, expect_picture, replace_in, vite_project
from tests.support.tailscale import NAME
from tests.support.waiting import eventually_sync


def trusting(certificate):
    """The flag that makes Chromium accept this one certificate's key, and no other."""
    key = x509.load_der_x509_certificate(certificate).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
    return f"--ignore-certificate-errors-spki-list={base64.b64encode(digest.digest()).decode()}"


def test_a_typed_address_leads_to_a_secure_page_and_a_preview_with_its_api_and_hot_reload(
    herdr, start_daemon, tailscale, tailnet, launch, home
):
    only_the_name = f"--host-resolver-rules=MAP {NAME} {tailnet.ADDRESS}, MAP * ~NOTFOUND"
    page = launch(only_the_name, trusting(tailscale.issue())).pages[0]
    daemon = start_daemon(config='server_name = "box"\ntailscale.https = true')
    app = vite_project(home / "app", "react")
    shutil.copytree(FRAMEWORKS / "login", app, dirs_exist_ok=True)
    Api(herdr, daemon, app)
    pane = herdr.open(app)
    pane.run("npm run dev")
    eventually_sync(lambda: daemon.json("/info").get("public_url"))

    page.goto(f"http://{NAME}:8787/#pair={daemon.post('/admin/pairing').json()['code']}")
    expect(page.get_by_role("heading", name="box")).to_be_visible()
    assert page.evaluate("isSecureContext && 'PushManager' in window")
    visit(page, pane)
    with page.context.expect_page() as opened:
        chip(page, "Open :5173").tap()
    preview = opened.value
    expect(preview.get_by_role("status")).to_have_text("one new order")
    assert preview.url.startswith(f"https://{NAME}:")
    expect_picture(preview.get_by_alt_text("Logo"))
    preview.get_by_role("button", name="Log in").tap()
    expect(preview.get_by_role("heading")).to_have_text("Hello ada")
    preview.evaluate("window.sameDocument = true")
    replace_in(app / "src/App.jsx", "Log in", "Sign in")
    expect(preview.get_by_role("button", name="Sign in")).to_be_visible()
    assert preview.evaluate("window.sameDocument")
