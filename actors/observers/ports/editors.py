"""Telling an editor's own processes from the command line. One opened from a pane has its names."""

import re
from collections.abc import Sequence

from crook.actors.adapters.herdr.kinds import program_names

_LANGUAGE_SERVER = re.compile(
    r"gopls|clangd|rust-analyzer|tsserver|jdtls|pylsp|.*[-_]lsp"
    r"|(?:.*language|(?:.*[-_])?lang)[-_]?server.*"
)
_EDITORS_FOLDER = re.compile(r"/\.(?:vscode|cursor|windsurf)(?:[-a-z]*-server|[-a-z]*/extensions)/")
# Electron rewrites its helpers' command lines into one word.
_ELECTRON_HELPER = re.compile(r"(?:^| )--type=(?:utility|extensionHost)\b")


def belongs_to_an_editor(name: str, arguments: Sequence[str], *, piped: bool) -> bool:
    """Whether this is a language server, or part of VS Code or its kin. `piped` is of its stdin."""
    command = " ".join(arguments)
    if _EDITORS_FOLDER.search(command) or _ELECTRON_HELPER.search(command):
        return True
    named_so = any(map(_LANGUAGE_SERVER.fullmatch, program_names(name, arguments)))
    return piped and (named_so or "--stdio" in arguments)
