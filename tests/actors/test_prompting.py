"""send_prompt, at an agent that the test plays by hand."""

import attrs
import pytest
import trio

from crook.actors.services.control.input import send_text
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.prompting import STASHED, NotReady, send_prompt
from crook.actors.services.control.text import closed_off, could_show, shows_whole
from crook.actors.support.errors import Conflict
from crook.bus.facts.agents import ProcessId
from tests.support.actors import QUESTION, make_pane
from tests.support.screens import RECORDED, claude_box, claude_dialog
from tests.support.typing_herdr import TypingHerdr

PANE = "w1:p1"


class Played(TypingHerdr):
    """A Claude Code that works as it should, unless `on` has something else for a call."""

    def __init__(self, rig):
        super().__init__(rig)
        self.screen, self.on, self.draft, self.stash = claude_box(), {}, "", ""
        rig.show_panes(make_pane(PANE, "idle"), process=ProcessId(7, 0), speaks=True)

    def become(self, **changes):
        self.rig.writers.agents.put(PANE, attrs.evolve(self.rig.bus.agents.get(PANE), **changes))

    def show(self, draft):
        self.draft, self.screen = draft, claude_box(draft)

    def open_dialog(self):
        self.screen = claude_dialog("git push")

    async def call(self, method, params, within):
        reply = await super().call(method, params, within)
        ways = {"pane.send_input": "paste", "pane.send_text": "type", "pane.read": "read"}
        step = ways.get(method) or params.get("keys", [""])[0]
        if step in self.on:
            self.on[step]()
        elif step == "paste":
            self.show(self.draft + params["text"])
        elif step == "ctrl+s":
            self.stash, draft = self.draft, self.stash
            self.show(draft)
        elif step == "ctrl+u":
            self.show("")
        elif step == "enter":
            self.show(self.stash)
            self.become(receipt=str(len(self.pasted)))
        return reply

    async def prompt(self, text="hello", way=send_prompt):
        """The delivery, or else the refusal."""
        outcome, panes = [], Panes(self.rig.bus, self)

        async def send():
            try:
                outcome.append(await way(panes, await panes.find(PANE), text))
            except Conflict as error:
                outcome.append(error)

        self.rig.nursery.start_soon(send)
        await self.rig.advance(20)
        return outcome[0]


@pytest.fixture
async def agent(rig):
    return Played(rig)


async def test_a_prompt_is_acknowledged_only_by_a_receipt(agent):
    assert (await agent.prompt()).acknowledged
    agent.on["enter"] = lambda: (agent.show(""), agent.become(status="working"))
    assert not (await agent.prompt()).acknowledged


async def test_an_agent_with_no_signal_acknowledges_by_starting_to_work(agent):
    agent.become(speaks=False)
    agent.on["enter"] = lambda: (agent.show(""), agent.become(status="working"))
    assert [(await agent.prompt()).acknowledged for _ in range(2)] == [True, False]


async def test_text_that_stays_in_the_box_is_not_sent_whatever_else_was_received(agent):
    agent.on["enter"] = lambda: agent.become(receipt="another prompt's")
    assert "still in the agent's input box" in str(await agent.prompt())
    assert agent.pressed == ["enter"]


async def test_a_draft_is_put_aside_first(agent):
    agent.show("half typed")
    assert (await agent.prompt()).acknowledged
    assert (agent.pressed, agent.draft) == (["ctrl+s", "enter"], "half typed")


@pytest.mark.parametrize("draft", ["/mod", "see @READ and more"])
async def test_a_draft_whose_completions_may_hide_a_stash_is_left_alone(agent, draft):
    agent.show(draft)
    assert (type(await agent.prompt()), agent.pasted, agent.pressed) == (NotReady, [], [])


async def test_an_unknown_command_is_taken_back_and_the_draft_returned(agent):
    agent.show("half typed")
    assert "no command /cle just now. Nothing was sent." in str(await agent.prompt("/cle"))
    assert ("enter" in agent.pressed, agent.draft) == (False, "half typed")


@pytest.mark.parametrize("text", ["/tmp is full", "/etc/hosts", "a\u200bb"])
async def test_a_path_is_no_command_and_invisible_characters_are_dropped(agent, text):
    assert (await agent.prompt(text)).acknowledged
    assert agent.pasted[0].strip() == text.replace("\u200b", "")


async def test_a_second_try_submits_the_text_that_the_first_left_in_the_box(agent):
    agent.show("hello")
    assert (await agent.prompt("hello")).acknowledged
    assert (agent.pasted, agent.pressed) == ([], ["enter"])


async def test_a_draft_that_is_spaced_differently_is_not_taken_for_the_text(agent):
    agent.show("remove ~/ build")
    assert (await agent.prompt("remove ~/build")).acknowledged
    assert (agent.pasted, agent.draft) == (["remove ~/build "], "remove ~/ build")


async def test_a_second_try_does_not_take_the_returned_draft_for_its_text(agent):
    agent.show("fix the")
    agent.on["paste"] = lambda: (agent.show("fix the tests"), agent.become(status="blocked"))
    assert type(await agent.prompt("fix the tests")) is Conflict
    agent.become(status="idle")
    assert (await agent.prompt("fix the tests")).acknowledged
    assert (agent.pressed, agent.draft) == (["ctrl+s", "enter"], "fix the")


async def test_a_second_try_whose_text_stays_in_the_box_is_not_sent(agent):
    agent.show("hello")
    agent.on["enter"] = lambda: agent.become(receipt="another prompt's")
    assert "still in the agent's input box" in str(await agent.prompt("hello"))


@pytest.mark.parametrize(
    "screen", [f"  Waiting for permission…\n{claude_box()}", claude_dialog("make")]
)
async def test_nothing_is_pasted_if_a_dialog_opens_once_the_draft_is_aside(agent, screen):
    agent.show("half typed")
    agent.on["ctrl+s"] = lambda: setattr(agent, "screen", screen)
    refusal = await agent.prompt()
    assert (type(refusal), agent.pasted) == (NotReady, [])
    assert STASHED in str(refusal)


async def test_a_refusal_after_the_paste_tells_of_the_stash_too(agent):
    agent.show("half typed")
    agent.on["paste"] = agent.open_dialog
    assert str(await agent.prompt()).endswith(f"Enter was not pressed. {STASHED}")


async def test_a_scrolled_draft_is_not_taken_for_a_text_that_is_all_of_it_in_sight(agent):
    agent.screen = RECORDED["claude-box-scrolled-top-47x24"]
    agent.on["ctrl+s"] = lambda: None
    refusal = await agent.prompt(" ".join(f"step {n} of the plan," for n in range(14)))
    assert (type(refusal), agent.pressed) == (NotReady, ["ctrl+s"])


async def test_a_draft_that_will_not_go_aside_stops_the_prompt(agent):
    agent.show("half typed")
    agent.on["ctrl+s"] = lambda: None
    assert (type(await agent.prompt()), agent.pasted) == (NotReady, [])


@pytest.mark.parametrize(
    ("screen", "changes"),
    [
        (claude_box(), {"process": None}),
        (claude_box(), {"status": "blocked", "question": QUESTION}),
        (claude_dialog("make"), {}),
        (f"  Waiting for permission…\n{claude_box()}", {"status": "working"}),
        ("~\n~\n-- INSERT --", {}),
        ("Pick one\n> 1. Allow\n  2. Deny", {"kind": "gemini"}),
        ("Run it? [y/N]", {"kind": "gemini"}),
        ("> ", {"kind": "gemini", "status": "unknown"}),
    ],
)
async def test_nothing_is_typed_unless_the_agent_is_seen_to_be_ready(agent, screen, changes):
    agent.screen = screen
    agent.become(**changes)
    assert (type(await agent.prompt()), agent.pasted, agent.pressed) == (NotReady, [], [])


async def test_a_kind_whose_box_is_unknown_takes_a_prompt_once_it_has_started(agent, rig):
    async def start():
        await trio.sleep(3)
        agent.become(status="idle")

    agent.screen, agent.on = "> ", {"paste": lambda: None, "enter": lambda: None}
    agent.become(kind="gemini", status="unknown", speaks=False)
    rig.nursery.start_soon(start)
    assert ((await agent.prompt()).acknowledged, agent.pressed) == (False, ["enter"])


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda agent: setattr(agent, "screen", claude_dialog("make")),
        lambda agent: agent.show("hello and keys from the desk"),
        lambda agent: (agent.show("hello"), agent.become(process=ProcessId(8, 0))),
        lambda agent: None,
    ],
)
async def test_enter_is_pressed_only_on_the_text_that_was_typed(agent, meanwhile):
    agent.on["paste"] = lambda: meanwhile(agent)
    assert (type(await agent.prompt()), agent.pressed) == (Conflict, [])


async def test_raw_text_and_enter_do_not_reach_the_shell_of_an_agent_that_has_just_died(agent):
    async def refresh(session):
        agent.rig.writers.agents.drop(PANE)

    agent.screen, agent.refresh = f"{claude_dialog('make')}\n$ ", refresh
    assert "has just left" in str(await agent.prompt("go ahead\n", send_text))
    assert (agent.pasted, agent.pressed) == ([], [])


@pytest.mark.parametrize("text", ["y\r", "1\r", "\x1b[B\r", "go ahead\r"])
@pytest.mark.parametrize("is_drawn", [True, False], ids=["drawn", "only signalled"])
async def test_nor_a_question_that_comes_while_crook_looks(agent, text, is_drawn):
    async def refresh(session):
        if is_drawn:
            agent.open_dialog()
        else:
            agent.become(status="blocked", question=QUESTION)

    agent.refresh = refresh
    assert "Nothing was sent" in str(await agent.prompt(text, send_text))
    assert (agent.pasted, agent.pressed) == ([], [])


@pytest.mark.parametrize(
    ("text", "step", "pasted", "pressed"),
    [("y", "paste", ["y"], []), ("1", "paste", ["1"], []), ("\x1b[A", "type", [], ["\x1b[A"])],
)
async def test_nor_do_they_answer_one_that_opens_as_they_arrive(agent, text, step, pasted, pressed):
    agent.on[step] = agent.open_dialog
    assert "Enter was not pressed" in str(await agent.prompt(f"{text}\r", send_text))
    assert (agent.pasted, agent.pressed) == (pasted, pressed)


@pytest.mark.parametrize("reads", [1, 2, 3])
async def test_a_digit_is_no_answer_after_whichever_early_look_a_dialog_opens(agent, reads):
    left = iter(range(reads - 1))
    agent.on["read"] = lambda: next(left, None) is None and agent.open_dialog()
    agent.on["paste"] = lambda: None
    assert (type(await agent.prompt("1\r", send_text)), agent.pressed) == (Conflict, [])


async def test_a_control_key_is_pressed_even_at_a_box(agent):
    await agent.prompt("\x15\r", send_text)
    assert (agent.pasted, agent.pressed) == ([], ["\x15", "enter"])


async def test_one_letter_is_a_message_at_a_box_and_a_key_anywhere_else(agent):
    await agent.prompt("y\r", send_text)
    agent.screen = "Some menu that crook does not know"
    await agent.prompt("2\r", send_text)
    assert (agent.pasted, agent.pressed) == (["y"], ["enter", "2", "enter"])


@pytest.mark.parametrize("text", ["read @/a/note.md", "@src", "/mod", "use $skill", "one\\"])
def test_a_last_word_that_would_take_the_enter_is_closed_off(text):
    assert (closed_off(text), closed_off(f"{text} now")) == (f"{text} ", f"{text} now")


@pytest.mark.parametrize(
    "draft", ["one two\nthr\nee", "[Pasted text #1 +9 lines]", "three 日本", "[↑ 2 more]\nthree"]
)
def test_a_box_may_wrap_scroll_or_abridge_a_text(draft):
    assert could_show(draft, "one\ttwo three 日本")
    for other in ("more", "удали всё", "語"):
        assert not could_show(f"{draft} {other}", "one\ttwo three 日本")


@pytest.mark.parametrize("draft", ["[Pasted text #1 +3 lines]", "[↑ 2 more]\nthe docs"])
def test_an_emoji_that_is_out_of_sight_excuses_nothing(draft):
    text = "❤️ Please review my changes, fix the failing tests and update the docs"
    assert (could_show(draft, text), could_show(f"{draft} and push to main", text)) == (True, False)


def test_a_box_with_rows_below_its_cursor_is_not_as_a_paste_left_it():
    assert not could_show("hello\n[↓ 2 more]", "hello ❤️ room for me")
    assert could_show("what is [↓ 2 more]", "what is [↓ 2 more]")


def test_cells_left_behind_by_text_of_disputed_width_are_overlooked():
    assert could_show("क्षत्रिeय", "क्षत्रिय")


@pytest.mark.parametrize("text", ["ship it ❤️", "⚠️ careful", "ask 👩\u200d💻", "क्षत्रिय"])
def test_words_beside_text_of_disputed_width_are_not_overlooked(text):
    assert could_show(f"{text}e", text)
    assert not could_show(f"{text} and push", text)


@pytest.mark.parametrize(
    ("draft", "is_whole"),
    [("rm a/b\nc", True), ("rm a/\nb c", True), ("rm a/ b c", False), ("rm a/bc", False)],
)
def test_a_box_adds_or_drops_a_space_only_where_it_wraps(draft, is_whole):
    assert shows_whole(draft, "rm a/b\tc ") == is_whole
