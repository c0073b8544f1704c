"""What the timeline quotes of an agent's last words."""

import pytest

from crook.actors.reactors.timeline.wording import quote_message


@pytest.mark.parametrize(
    ("markdown", "quoted"),
    [
        ("Fixed [cart.ts](/shop/app/(shop)/cart.ts:12).", "Fixed cart.ts."),
        ("**`make` passes!** See ![it](a.png)", "make passes! See it"),
        ("> Done\n\n---\n- [x] Tests", "Done Tests"),
        ("Call `handlers[0](event)` with 2 ** 8", "Call handlers[0](event) with 2 ** 8"),
    ],
)
def test_a_quote_has_the_words_without_the_marks(markdown, quoted):
    assert quote_message(markdown) == quoted
