"""/pane/run, /pane/prompt, /pane/commands and /pane/output."""

from crook.actors.projectors.suggestions.inputs import AGENT, REPO
from crook.actors.reactors.reviews.targets import ReviewTarget
from crook.actors.services.places import place_of
from crook.actors.services.running.commands import PromptInUse
from crook.actors.services.running.output import output_prompt, read_output
from crook.actors.services.running.project import Listing, ProjectCommand, project_commands
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, post

READ_DEADLINE = 5.0


@shape
class RunRequest:
    """One line to run in `directory`.

    It is a 409 unless the pane is still the terminal `terminal_id`, and its shell is at an empty
    prompt in that directory. With `interrupt`, Ctrl-C is pressed first to empty the prompt; it is
    never sent to a job. With `new_shell` it runs in a new tab of the pane's workspace instead.
    """

    pane: str
    command: str
    directory: str
    terminal_id: str = ""
    interrupt: bool = False
    new_shell: bool = False


@shape
class PromptQuery:
    """The shell that a command is meant for."""

    pane: str
    directory: str
    terminal_id: str


@shape
class ShellPrompt:
    """Why `POST /pane/run` would now refuse, if at all, and whether `interrupt` gets past that."""

    obstacle: str = ""
    can_interrupt: bool = False


@shape
class RunReply:
    """The command was entered in this pane."""

    pane_id: str


@shape
class SavedPrompt:
    """A prompt from the settings."""

    name: str
    text: str


@shape
class PaneCommands:
    """What a pane's menu offers. `problems` has a sentence for each file that was of no use.

    Unless the pane's shell is `at_prompt`, a command needs a new shell.
    """

    directory: str
    terminal_id: str
    at_prompt: bool
    commands: list[ProjectCommand]
    problems: list[str]
    prompts: list[SavedPrompt]


@shape
class PaneOutput:
    """A prompt that quotes the end of a shell's output, and the agents that work in `tree`.

    `root` is that same folder if it is a git work tree, and otherwise empty.
    """

    prompt: str
    tree: str
    root: str
    agents: list[ReviewTarget]


class RunningRoutes(Resource):
    """Running commands, and passing on what they printed."""

    @post("/pane/run")
    async def run(self, body: RunRequest) -> RunReply:
        """Run a command at a shell's empty prompt."""
        commands, pane, directory = self.services.commands, body.pane, body.directory
        if body.new_shell:
            pane = await commands.run_in_new_shell(pane, body.command, directory=directory)
        elif body.terminal_id:
            await commands.run(
                pane,
                body.command,
                directory=directory,
                terminal_id=body.terminal_id,
                interrupt=body.interrupt,
            )
        else:
            raise Invalid("Give terminal_id or new_shell.")
        return RunReply(pane_id=pane)

    @get("/pane/prompt")
    async def prompt(self, query: PromptQuery) -> ShellPrompt:
        """Whether a pane's shell would take a command now."""
        try:
            await self.services.commands.check(
                query.pane, directory=query.directory, terminal_id=query.terminal_id
            )
        except Conflict as error:
            return ShellPrompt(obstacle=str(error), can_interrupt=isinstance(error, PromptInUse))
        return ShellPrompt()

    @get("/pane/commands")
    async def commands(self, query: PaneQuery) -> PaneCommands:
        """The project's own commands where a pane is, and the user's saved prompts."""
        services = self.services
        pane = await services.herdr.find_pane(query.pane)
        directory = await services.freshness.directory_of(pane) or ""
        shell = services.bus.shell_of(pane)
        listing = Listing()
        try:
            if directory:
                listing = await in_thread(
                    lambda: project_commands(directory), key=directory, within=READ_DEADLINE
                )
        except OSError as error:
            listing.problems.append(str(error))
        return PaneCommands(
            directory=directory,
            terminal_id=pane.terminal_id,
            at_prompt=bool(shell and shell.at_prompt and not services.bus.may_have_agent(pane)),
            commands=listing.commands,
            problems=listing.problems,
            prompts=[SavedPrompt(name=name, text=text) for name, text in services.prompts.items()],
        )

    @get("/pane/output")
    async def output(self, query: PaneQuery) -> PaneOutput:
        """The end of a shell's output as a prompt, and the agents that it may be sent to."""
        services = self.services
        handle = await services.panes.find(query.pane)
        await services.freshness.ensure(needs=[AGENT, REPO], new_sample=True)
        if services.bus.may_have_agent(handle.pane):
            raise Conflict("An agent runs in this pane, so it has no shell's output to send.")
        if not (place := place_of(services.bus, handle.pane)).directory:
            raise Conflict("This pane's directory is gone, so no agent works there.")
        targets = services.reviews.targets
        project = await targets.project_at(place.directory)
        return PaneOutput(
            prompt=output_prompt(await read_output(handle)),
            tree=project.scope,
            root=place.root,
            agents=await targets.candidates(project),
        )
