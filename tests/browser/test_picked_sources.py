"""The note names the right files, and after an edit the same elements are outlined."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.design_mode import (
    add_comment,
    comment_on,
    note_of,
    send_draft,
    swipe,
    touch,
)
from tests.support.frameworks import vite_project
from tests.support.herdr import PYTHON, free_port
from tests.support.waiting import eventually_sync

MONOREPO = {
    "apps/web/vite.config.js": """import react from "@vitejs/plugin-react";
        import vue from "@vitejs/plugin-vue";
        export default { root: "client", base: "/shop/", plugins: [react(), vue()],
          server: { fs: { strict: false } }, optimizeDeps: { entries: "index.html" } };""",
    "apps/web/src/App.jsx": "// The same path as the real one has from the root.",
    "apps/web/client/index.html": """<!doctype html>
        <meta name="viewport" content="width=device-width"><body style="height: 2000px">
        <div id="react"></div><div id="vue"></div>
        <script type="module" src="/src/main.jsx"></script>""",
    "apps/web/client/src/main.jsx": """import { createRoot } from "react-dom/client";
        import { createApp } from "vue";
        import App from "./App";
        import Page from "./Page.vue";
        createRoot(document.getElementById("react")).render(<App />);
        createApp(Page).mount("#vue");""",
    "apps/web/client/src/App.jsx": """import { Button } from "../../../../packages/ui/Button";
        export default function App() {
          return <main style={{ padding: 60 }}>
            <Button>Save</Button>
            <Button>Cancel</Button>
            <h1>Basket</h1>
          </main>;
        }""",
    "packages/ui/Button.jsx": """export function Button({ children }) {
          return <button>{children}</button>;
        }""",
    "apps/web/client/src/Page.vue": """<script setup>
        import Card from "../../../../packages/ui/Card.vue"</script>
        <template><Card><p>In the slot</p></Card></template>""",
    "packages/ui/Card.vue": "<template><section><h2>The card</h2><slot /></section></template>",
}


def test_sources_in_a_monorepo_with_a_root_and_a_base(page, herdr, home, shot):
    project, port = vite_project(home / "shop", "react"), free_port()
    for name, text in MONOREPO.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    agent = herdr.open(project).start_agent()
    herdr.open(project / "apps/web").run(f"../../node_modules/.bin/vite --port {port}")
    tab = comment_on(page, port)
    expect(tab.get_by_text("The card")).to_be_visible()

    # The button's module is slow, so its answer comes after the heading's.
    held = []
    tab.route("**/Button.jsx", lambda route: held.append(route), times=1)
    add_comment(tab, button(tab, "Cancel"), "Stepped")
    button(tab, "Next").tap()
    expect(tab.get_by_role("heading", name="<h1> src/App.jsx:6")).to_be_visible()
    with tab.expect_response("**/Button.jsx"):
        held[0].continue_()
    button(tab, "Add").tap()
    for text in ("Cancel", "The card", "In the slot"):
        add_comment(tab, tab.get_by_text(text, exact=True), "Picked")
        button(tab, "Add").tap()

    button(tab, "Draw").tap()
    box = button(tab, "Save").bounding_box()
    left, top, right, bottom = box["x"] - 9, box["y"] - 9, box["x"] + box["width"], box["y"] + 30
    swipe(tab, (left, top), (right, top), (right, bottom), (left, bottom), (left, top))
    tab.get_by_label("Comment", exact=True).fill("Ringed")
    shot(tab, "drawing")
    button(tab, "Add").tap()
    expect(button(tab, "Review (5)")).to_be_visible()
    tab.evaluate("document.body.style.paddingTop = '50px'; scrollTo(0, 20)")
    line = tab.get_by_role("img", name="Drawing 5").locator("polyline")
    eventually_sync(lambda: line.bounding_box()["y"] == pytest.approx(top + 30, abs=7))
    shot(tab, "markers")

    send_draft(tab).get_by_role("button", name="Send review").tap()
    note = note_of(agent).read_text()
    src = "apps/web/client/src"
    in_app = f'- Inside "App", used at {src}/main.jsx:5'
    assert f'Project: "{project}"' in note
    assert re.findall(r"^ *(?:## \d.*|- Inside.*|- Drawn.*)", note, re.MULTILINE) == [
        f"## 1. {src}/App.jsx:6",
        in_app,
        "## 2. packages/ui/Button.jsx:2",
        f'- Inside "Button", used at {src}/App.jsx:5',
        in_app,
        "## 3. packages/ui/Card.vue",
        f'- Inside "Card", used at {src}/Page.vue',
        f"## 4. {src}/Page.vue",
        "## 5. a drawing",
        '- Drawn over "button" with the text "Save" at packages/ui/Button.jsx:2',
        f'  - Inside "Button", used at {src}/App.jsx:4',
        f"  {in_app}",
    ]


HOT_APP = """import { memo, useState } from "react";PADDING
const Card = memo(function Card() {
  return <h2>Card</h2>;
});
function Either({ on, Tag = "h3" }) {
  if (on) return <h3>Either</h3>;
  return <Tag>Or</Tag>;
}
export default function App() {
  const [on, set] = useState(false);
  return <main style={{ padding: 60 }}>
    <h1>TITLE</h1>
    <button onClick={() => set(true)}>Go</button>
    {on
      ? <p>Yes</p>
      : <p>No</p>}
    <Card />
    <Either />
    <Row /><Box /><Wrapped />
  </main>;
}
function Icon() { return <i />; }
function Row() {
  return <section title="Icon">Row{[1].map((n) => <Icon key={n} />)}</section>;
}
function Box({ loading }) {
  if (loading) return <Icon />;
  return !loading && <article>Box</article>;
}
const Wrapper = "div";
function Wrapped() {
  return <Wrapper>Wrapped
    <div />
  </Wrapper>;
}
"""


def test_sources_after_a_change_of_state_and_a_hot_reload(page, herdr, home):
    project, port = vite_project(home / "app", "react"), free_port()
    app = project / "src/App.jsx"
    app.write_text(HOT_APP.replace("PADDING", "").replace("TITLE", "Before"))
    agent = herdr.open(project).start_agent()
    herdr.open(project).run(f"npm run dev -- --port {port}")
    tab = comment_on(page, port)

    def check(text, heading):
        button(tab, "Pick").tap()
        touch(tab, tab.get_by_text(text, exact=True))
        expect(tab.get_by_role("heading", name=heading, exact=True)).to_be_visible()
        button(tab, "Close").tap()

    button(tab, "Go").tap()
    check("Yes", "<p> src/App.jsx:15")
    check("Or", "<h3> src/App.jsx:7")
    padding = "\nconsole.log(1);" * 10
    app.write_text(HOT_APP.replace("PADDING", padding).replace("TITLE", "After"))
    check("After", "<h1> src/App.jsx:22")
    check("Yes", "<p> src/App.jsx:25")  # So the page was not reloaded.
    check("Or", "<h3> src/App.jsx")  # Either return may be the one.
    check("Row", "<section> src/App.jsx:34")  # A component is not taken for a tag.
    check("Box", "<article> src/App.jsx:38")
    check("Wrapped", "<div> src/App.jsx:42")
    add_comment(tab, tab.get_by_text("Card", exact=True), "Picked")
    button(tab, "Add").tap()
    send_draft(tab).get_by_role("button", name="Send review").tap()
    places = re.findall(r"src/App.jsx:(\d+)", note_of(agent).read_text())
    assert places == ["13", "27"]


def items(*words):
    return f"<ul>{''.join(f'<li>{word}</li>' for word in words)}</ul>".replace("<li>*", "<li *>")


def rows(*words, label="Delete"):
    return "".join(
        f"<div>{word.strip('*')} <button {'*' * ('*' in word)}>{label}</button></div>"
        for word in words
    )


# A part of the page before and after an edit. The star is on the picked element, if it is there.
EDITS = {
    "one put before it": (items("Ash", "*Birch"), items("Alder", "Ash", "*Birch")),
    "removed": (items("Cod", "*Dab", "Eel"), items("Cod", "Eel")),
    "reworded": (items("Fig", "*Grape", "Haw"), items("Fig", "*Vine", "Haw")),
    "removed, and one added": (
        items("Item 1", "*Item 2", "Item 3"),
        items("Item 1", "Item 3", "Item 4"),
    ),
    "reworded and moved": (
        items("*Free delivery today", "Help"),
        items("News", "Help", "*Free delivery this week"),
    ),
    "its row moved": (rows("Milk", "*Eggs"), rows("Tea", "Milk", "*Eggs")),
    "its row removed": (rows("*Oats", "Rice"), rows("Rice")),
    "all reworded": (rows("Jam", "*Ham", label="Buy"), rows("Jam", "*Ham", label="Order")),
    "retagged": ("<h3 *>Prices</h3><p>Low</p>", "<h4 *>Prices</h4><p>Low</p>"),
    "removed, and the rest renumbered": (
        items("1. Wash", "*2. Peel", "3. Boil"),
        items("1. Wash", "2. Boil"),
    ),
    "its only row joined by another": (
        rows("*Soap", label="Keep"),
        rows("Salt", "*Soap", label="Keep"),
    ),
    "removed from a menu that the footer repeats": (
        items("Home", "*Plans", "Docs") + items("Plans"),
        items("Home", "Docs", "Blog") + items("Plans"),
    ),
    "reworded in a menu that the footer repeats": (
        items("Shop", "*Jobs") + items("Jobs"),
        items("Shop", "*Careers") + items("Jobs"),
    ),
    "restyled": (
        "<hr><input class=a *><input class=b>",
        "<hr><input class=c *><input class=b>",
    ),
    "one of two twins removed": ("Two <i *>o</i><i>o</i>", "Two <i>o</i>"),
}
STYLE = "* { margin: 0 } li { display: inline-block; padding-right: 1em }"


def edited_page(version):
    parts = (
        f"<section>{versions[version].replace('*', f'data-case={number}')}</section>"
        for number, versions in enumerate(EDITS.values(), 1)
    )
    head = f'<meta name="viewport" content="width=device-width"><style>{STYLE}</style>'
    return f"<!doctype html>{head}<body style='padding: 20px'>{''.join(parts)}"


def test_reload_and_show_outlines_the_same_element_or_says_it_is_gone(page, herdr, repo, shot):
    (repo / "index.html").write_text(edited_page(0))
    agent, port = herdr.open(repo).start_agent(), free_port()
    herdr.open(repo).run(f"{PYTHON} -m http.server --bind 127.0.0.1 {port}")
    tab = comment_on(page, port)
    for number, name in enumerate(EDITS, 1):
        add_comment(tab, tab.locator(f"[data-case='{number}']"), name)
        button(tab, "Close").tap()  # What is typed is kept without Add.
    send_draft(tab).get_by_role("button", name="Send review").tap()
    assert "> one of two twins removed" in note_of(agent).read_text()

    (repo / "index.html").write_text(edited_page(1))
    tab.bring_to_front()
    button(tab, "Reload and show").tap()
    expect(tab.get_by_role("status").locator("p")).to_have_text(
        [
            "2. <li> “Dab” is gone from this page.",
            "4. <li> “Item 2” is gone from this page.",
            "7. <button> “Delete” is gone from this page.",
            "10. <li> “2. Peel” is gone from this page.",
            "12. <li> “Plans” is gone from this page.",
            "15. <i> “o” is gone from this page.",
        ]
    )
    shot(tab, "gone")
    outlined = {one.text_content(): one.bounding_box() for one in tab.locator(".outline").all()}
    assert outlined == {
        one.get_attribute("data-case"): pytest.approx(one.bounding_box(), abs=1)
        for one in tab.locator("[data-case]").all()
    }
