"""Finding a pane's shell without Herdr's help, for servers that have no `pane.process_info`."""

import os

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.shells import is_shell


def find_shell(processes: ProcessTable, socket_path: str, local_id: str) -> int | None:
    """Find the shell that has the pane's variables and whose parent does not.

    It reads every process, so run it in a thread.
    """

    def is_in_pane(pid: int) -> bool:
        variables = processes.environment(pid)
        if variables.get("HERDR_PANE_ID") != local_id:
            return False
        return os.path.realpath(variables.get("HERDR_SOCKET_PATH", "")) == socket_path

    def may_be_in_pane(pid: int) -> bool:
        process = processes.describe(pid)
        is_hidden_shell = process and is_shell(process.name) and not processes.environment(pid)
        return bool(is_hidden_shell) or is_in_pane(pid)

    for pid in reversed(processes.pids()):
        process = processes.describe(pid)
        leads = process and is_shell(process.name) and process.group == pid
        parent = process.parent if process and leads else 0
        if parent > 1 and is_in_pane(pid) and not may_be_in_pane(parent):
            return pid
    return None
