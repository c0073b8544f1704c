"""What the inbox and the timeline quote of an agent's last words."""

import pytest

from crook.actors.support.markdown import MAX_QUOTED, plain_start


@pytest.mark.parametrize(
    ("markdown", "quoted"),
    [
        ("Fixed [cart.ts](/shop/app/(shop)/cart.ts:12).", "Fixed cart.ts."),
        ("**`make` passes!** See ![it](a.png)", "make passes! See it"),
        ("> Done\n\n---\n- [x] Tests", "Done Tests"),
        ("Call `handlers[0](event)` with 2 ** 8", "Call handlers[0](event) with 2 ** 8"),
        ("Made __init__.py,\nand _that_ is all", "Made __init__.py, and that is all"),
        ("*Kept* a/*.o, b/**/*.js, **.env** and 2*3*4", "Kept a/*.o, b/**/*.js, .env and 2*3*4"),
    ],
)
def test_a_quote_has_the_words_without_the_marks(markdown, quoted):
    assert plain_start(markdown) == quoted


def test_last_words_lose_their_marks_and_nothing_else():
    markdown = "## Done\n\nI **fixed** [`a_b.py`](x.py):\n- [x] 2 * 3 <div>\n```sh\nmake\n```\n"
    assert plain_start(markdown) == "Done I fixed a_b.py: 2 * 3 <div> make"
    assert plain_start("| a | b |\n|---|---|\n| 1 | 2 |") == "a b 1 2"
    assert len(plain_start("word " * 10_000)) == MAX_QUOTED
