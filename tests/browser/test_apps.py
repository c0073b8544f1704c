"""The large frameworks, unmodified, by their chips on a phone that cannot reach localhost."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.frameworks import (
    COLD_START,
    Api,
    expect_picture,
    open_chip,
    project,
    replace_in,
    start_app,
)

pytestmark = [pytest.mark.apps, pytest.mark.timeout(400)]
COLD = {"timeout": COLD_START * 1000}


@pytest.fixture
def open_app(herdr, daemon, far_phone):
    """Runs a command in a new pane and taps its chip. A failure shows the pane's screen."""
    panes = []

    def open_app(folder, command):
        panes.append(start_app(herdr, folder, command))
        open_chip(far_phone, daemon, panes[-1])

    yield open_app
    print(*(pane.screen() for pane in panes))


def hydration_problems(page):
    return [text for text in page.problems if "hydrat" in text.lower()]


@pytest.mark.parametrize("bind", ["127.0.0.1", "0.0.0.0"])
def test_gradio_submits_and_streams(open_app, far_phone, home, bind):
    app = project(home, "gradio")
    open_app(app, f"GRADIO_SERVER_NAME={bind} python app.py")
    far_phone.get_by_label("Name").fill("Ada", **COLD)
    button(far_phone, "Submit").tap()
    expect(far_phone.get_by_label("Greeting")).to_have_value("Hello")
    (app / "go").touch()
    expect(far_phone.get_by_label("Greeting")).to_have_value("Hello Ada")


def test_storybook_renders_a_story_and_hot_reloads(open_app, far_phone, home):
    app = project(home, "storybook")
    open_app(app, "storybook dev --port 6006")
    story = far_phone.frame_locator("#storybook-preview-iframe")
    expect(button(story, "In the basket: 3")).to_be_visible(**COLD)
    replace_in(app / "src/Badge.jsx", "basket", "cart")
    expect(button(story, "In the cart: 3")).to_be_visible()
    # The list of stories is told of a change over Storybook's own socket, not Vite's.
    replace_in(app / "src/Badge.stories.jsx", "export const", "export const No = {};\nexport const")
    button(far_phone, "Open navigation menu").tap()
    expect(far_phone.get_by_role("gridcell", name="No", exact=True)).to_be_visible()


def test_sveltekit_hydrates_loads_posts_and_hot_reloads(herdr, daemon, open_app, far_phone, home):
    app = project(home, "sveltekit")
    api = Api(herdr, daemon, app)
    open_app(app, "vite dev")
    expect(far_phone.get_by_text("3 of tea left")).to_be_visible()
    expect(far_phone.get_by_role("heading")).to_have_text("Hydrated", **COLD)
    expect_picture(far_phone.get_by_alt_text("Logo"))
    # What the server fetched is in the page, under its URL. Hydration must find it there.
    assert not [seen for seen in api.saw("GET", "/stock") if "Chrome" in seen["user-agent"]]

    far_phone.evaluate("window.sameDocument = true")
    far_phone.get_by_role("link", name="Coffee").tap()
    expect(far_phone.get_by_text("6 of coffee left")).to_be_visible()
    assert "Chrome" in api.saw("GET", "/stock")[-1]["user-agent"]
    button(far_phone, "Order cups").tap()
    expect(far_phone.get_by_text("Ordered cups")).to_be_visible()
    replace_in(app / "src/routes/+page.svelte", "Order pots", "Buy pots")
    expect(button(far_phone, "Buy pots")).to_be_visible()
    assert far_phone.evaluate("window.sameDocument")
    button(far_phone, "Buy pots").tap()
    expect(far_phone.get_by_text("Ordered pots")).to_be_visible()
    assert hydration_problems(far_phone) == []


@pytest.mark.parametrize("options", ["", "--host 0.0.0.0"], ids=["localhost", "wide"])
def test_nuxt_works_from_the_moment_of_its_chip(open_app, far_phone, home, options):
    app = project(home, "nuxt")
    open_app(app, f"nuxt dev {options}")
    button(far_phone, "Count is 1").tap(**COLD)
    replace_in(app / "app/app.vue", "Count is", "Tapped")
    expect(button(far_phone, "Tapped 2")).to_be_visible()
    assert hydration_problems(far_phone) == []


def test_next_hydrates_hot_reloads_navigates_and_runs_an_action(
    herdr, daemon, open_app, far_phone, home
):
    app = project(home, "next")
    Api(herdr, daemon, app)
    open_app(app, "next dev")
    button(far_phone, "Value 21").tap(**COLD)
    expect(button(far_phone, "Value 42")).to_be_visible()
    replace_in(app / "app/Counter.js", "Value", "Edited")
    expect(button(far_phone, "Edited 42")).to_be_visible()
    expect_picture(far_phone.get_by_alt_text("Logo"))
    assert hydration_problems(far_phone) == []

    far_phone.evaluate("window.sameDocument = true")
    far_phone.get_by_role("link", name="Onward").tap()
    expect(far_phone.get_by_role("heading", name="The other page")).to_be_visible(**COLD)
    assert far_phone.evaluate("window.sameDocument")
    far_phone.go_back()
    far_phone.get_by_role("link", name="Terms").tap()
    expect(far_phone.get_by_role("heading", name="The terms")).to_be_visible()
