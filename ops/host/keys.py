"""Herdr's key names, as the bytes that a terminal sends."""

from crook.actors.adapters.herdr.client import Refused

NAMED = {
    "enter": "\r",
    "return": "\r",
    "esc": "\x1b",
    "escape": "\x1b",
    "tab": "\t",
    "backspace": "\x7f",
    "bs": "\x7f",
    "space": " ",
    **{f"f{n}": f"\x1bO{letter}" for n, letter in enumerate("PQRS", 1)},
    **{f"f{n}": f"\x1b[{code}~" for n, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)},
}
ARROWS = {"up": "A", "down": "B", "right": "C", "left": "D"}
MODIFIERS = {"shift": 1, "alt": 2, "ctrl": 4}


def encode_key(name: str, *, application_cursor: bool) -> str:
    """Return what a terminal sends for a key such as "ctrl+c". Refuses an unknown name."""
    key, held = "ctrl+c" if name == "C-c" else name, set()
    while (modifier := key.partition("+")[0].lower()) in MODIFIERS and "+" in key:
        held.add(modifier)
        key = key[len(modifier) + 1 :]
    if arrow := ARROWS.get(key.lower()):
        if held:
            return f"\x1b[1;{1 + sum(MODIFIERS[modifier] for modifier in held)}{arrow}"
        return f"\x1b{'O' if application_cursor else '['}{arrow}"
    text = key if len(key) == 1 else NAMED.get(key.lower())
    if text is None:
        raise Refused("invalid_key", f"unsupported key {name}")
    if "shift" in held and len(text) == 1:
        text = "\x1b[Z" if text == "\t" else text.upper()
    if "ctrl" in held and len(text) == 1 and (text == " " or "@" <= text <= "z"):
        text = chr(ord(text) & 0x1F)
    return f"\x1b{text}" if "alt" in held else text
