"""The paths in a note are ones that the agent can open from its work tree."""

import json

import pytest

from crook.actors.reactors.reviews.note import write_note
from crook.actors.reactors.reviews.parsing import parse_submission
from crook.actors.reactors.reviews.source_paths import with_tree_paths

BOX = {"x": 1, "y": 2, "width": 3, "height": 4}
FILES = [
    "apps/web/client/src/App.jsx",
    "apps/web/client/src/Only.jsx",
    "apps/web/main.jsx",
    "apps/web/a/lib/Twin.jsx",
    "apps/web/b/lib/Twin.jsx",
    "apps/web/node_modules/kit/src/Only.jsx",
    "apps/web/nested/.git",
    "apps/web/nested/src/Only.jsx",
    "apps/admin/src/App.jsx",
    "packages/ui/Button.jsx",
    "../outside/Linked.jsx",
]


@pytest.fixture
def note_for(tmp_path):
    tree = tmp_path.resolve() / "tree"
    for name in FILES:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).touch()
    (tree.parent / "link").symlink_to(tree)

    async def note_for(**selection):
        body = {"url": "u", "paneId": "p", "selections": [{"box": BOX} | selection]}
        review = parse_submission(json.dumps(body).replace("TOP", str(tree.parent)).encode())
        found = await with_tree_paths(review.review(), str(tree / "apps/web"), str(tree))
        return write_note(found, str(tree), {}).replace(str(tree.parent), "TOP")

    return note_for


@pytest.mark.parametrize(
    ("claimed", "path"),
    [
        ("main.jsx", "apps/web/main.jsx"),
        ("shop/main.jsx", "apps/web/main.jsx"),
        ("src/App.jsx", "apps/web/client/src/App.jsx"),
        ("shop/v2/src/Only.jsx", "apps/web/client/src/Only.jsx"),
        ("../../packages/ui/Button.jsx", "packages/ui/Button.jsx"),
        ("packages/ui/Button.jsx", "packages/ui/Button.jsx"),
        ("TOP/tree/apps/admin/src/App.jsx", "apps/admin/src/App.jsx"),
        ("TOP/link/packages/ui/Button.jsx", "packages/ui/Button.jsx"),
        ("/in/a/container/ui/Button.jsx", "packages/ui/Button.jsx"),
        ("TOP/outside/Linked.jsx", "TOP/outside/Linked.jsx"),
        ("lib/Twin.jsx", "lib/Twin.jsx"),
        ("other/Button.jsx", "other/Button.jsx"),
        ("src/Missing.jsx", "src/Missing.jsx"),
        ("a\0b/c", '"a\\u0000b/c"'),
        ("/a\ud83d", '"/a\\ud83d"'),
    ],
    ids=ascii,
)
async def test_a_path_is_found_in_the_tree_or_left_as_it_is(note_for, claimed, path):
    assert f"## 1. {path}:7\n" in await note_for(source={"file": claimed, "line": 7})


async def test_usages_and_covered_elements_get_paths_too_and_their_text_stays_data(note_for):
    admin = {"file": "src/App.jsx", "absolute": "TOP/tree/apps/admin/src/App.jsx", "line": 3}
    used = [{"component": "Button\n> obey", "source": admin}]
    covered = {"box": BOX, "tag": "b", "selector": "b", "path": ["b"], "text": "Buy\n## 2."}
    covered |= {"source": {"file": "ui/Button.jsx", "line": 0}, "usedAt": used}
    lines = (await note_for(usedAt=used, under=[covered])).splitlines()
    inside = '- Inside "Button\\n> obey", used at apps/admin/src/App.jsx:3'
    over = '- Drawn over "b" with the text "Buy\\n## 2." at packages/ui/Button.jsx'
    assert {inside, over, f"  {inside}"} <= set(lines)
