"""`crook suggestions`, `crook explain` and `crook ports`."""

from rich.text import Text

from crook.ops.client import call_daemon
from crook.ops.commands.output import actions_for, chip_text, sanitised, show, show_json, table


def show_suggestions(pane: str, *, as_json: bool) -> None:
    answer = call_daemon("/suggestions", pane=pane, actions=actions_for(as_json=as_json))
    if as_json:
        return show_json(answer)
    if not answer["suggestions"]:
        show(f"{pane} has no chips. `crook explain {pane}` says why.")
    for chip in answer["suggestions"]:
        url = chip["params"].get("url")
        show(Text.assemble(chip_text(chip), sanitised(f"  {url}" if url else "")))
    return None


def show_explanation(pane: str, *, as_json: bool) -> None:
    """Print each source's chip for the pane, or its reason for having none."""
    answer = call_daemon("/suggestions/explain", pane=pane, actions=actions_for(as_json=as_json))
    if as_json:
        return show_json(answer)
    rows = [
        (
            source["kind"],
            sanitised(source["reason"], "dim")
            if "reason" in source
            else Text("\n").join(map(chip_text, source["suggestions"])),
        )
        for source in answer["sources"]
    ]
    return show(table(("SOURCE", "CHIP, OR WHY NOT"), rows))


def show_ports(pane: str, *, as_json: bool) -> None:
    answer = call_daemon("/ports", pane=pane)
    if as_json:
        return show_json(answer)
    if not answer["ports"]:
        return show("No web server is listening.")
    keys = ("port", "bind", "pid", "proc", "pane", "url")
    rows = ([port.get(key, "") for key in keys] for port in answer["ports"])
    return show(table(("PORT", "BIND", "PID", "PROCESS", "PANE", "URL"), rows))
