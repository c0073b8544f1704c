// The words for each way that a request can fail: what happened, and what to do. No I/O.
// The API's own sentences are for programs too, and some are fixed, so they are reworded here.

const DOCTOR = "If it keeps happening, run “crook doctor” on your computer.";
const RELOAD = "Reload the page, as crook may have been updated.";
const PANE_GONE = "This pane has been closed. Go back, and choose another.";
const TOO_LARGE = "That is too large to send. Make it smaller, and try again.";
const PANE_ID = String.raw`'?(?:[\w.-]+/)?w\w+:p\w+'?`;

export const UNPAIRED = "This device is no longer paired. Pair it again to go on.";
export const UNREADABLE = `crook's answer could not be read. Try again. ${DOCTOR}`;
export const NOT_LOADED = `Part of the page did not load. Check the connection. ${RELOAD}`;
export const UNFORESEEN = "Something went wrong in this page. Reload it, and try again.";

/** Each applies in turn, to what the one before it has left. */
const REWORDINGS: [RegExp, string][] = [
  [/^unauthorized$/, UNPAIRED],
  [/^(There is no pane .*|(pane|terminal) (\S+ )?not found|(pane|terminal)_not_found)$/, PANE_GONE],
  [
    /^(Pane \S+ has no agent\.|agent (target )?(\S+ )?not found|agent_not_found)$/,
    "The agent has left this pane. Start another, or use the terminal.",
  ],
  [
    /^((workspace|tab) (\S+ )?not found|There is no Herdr session .*)$/,
    "That has been closed in Herdr. Go back, and choose again.",
  ],
  [
    /^(Herdr is not running|No Herdr session is answering)\.$/,
    "Herdr is not running. Start it on your computer, and try again.",
  ],
  [
    /^Herdr(?: did not answer| cannot be reached| closed the connection|'s session .* not answering).*/,
    "Herdr is not answering. Check that it is running on your computer, and look before you try again.",
  ],
  [
    /^(This Herdr has no method|Herdr sent |Herdr's (reply|snapshot) has).*/,
    "crook and this version of Herdr do not understand each other. Update both on your computer.",
  ],
  [
    /^(There is no such route|This route does not take that method|The request is malformed).*/,
    `This page asked for something that crook does not know. ${RELOAD}`,
  ],
  [/^The body is too large\.$/, TOO_LARGE],
  [/^The body is empty\.$/, "That file is empty. Choose another."],
  [
    /^The body did not arrive in time\.$/,
    "Sending took too long. Try again on a better connection.",
  ],
  [/^crook failed to answer\..*/, `Something went wrong in crook. Try again. ${DOCTOR}`],
  [/^The disk did not answer in time.*/, "The computer's disk is not answering. Check its mounts."],
  [/^git (did not (answer|finish)|is busy).*/, "git is taking too long. Try again in a moment."],
  [/^Too much input is already waiting for this pane\.$/, "$& Wait a moment, and try again."],
  [/^\d+ terminals are already open\.$/, "$& Close one in another tab, and try again."],
  [/^The text is over .*/, "$& Shorten it, and try again."],
  [/^The agent is waiting for an answer, .*/, "$& Answer its question first."],
  [
    /^(No agent is running in this pane|The agent has just left this pane)\.( Nothing was sent\.)?$/,
    "$& Start one, or use the terminal.",
  ],
  [
    /^This pane is busy: .*\.$|^(An agent runs in this pane|This pane already has an agent)\.$/,
    "$& Wait for it to end, or use another pane.",
  ],
  [
    /^(?!.*(in|at|Use) the terminal)(.*(Enter was not pressed|still in the agent's input box|Nothing was pressed|vi's command mode|vim's insert mode).*|crook (cannot tell what the agent|does not see .*own process|cannot see (into|this pane)).*)$/,
    "$& Look at the terminal.",
  ],
  [
    /^(?!.*again)(.*( meanwhile\.|has been replaced|has just been changed|been sent or deleted|Since you looked)|This pane (has moved|now holds)|The shell is now in|That turn has ended).*/,
    "$& Look at how things are now, and try again.",
  ],
  [
    /^((The shell's|This pane's) directory is gone|That work tree is no longer there).*/,
    "$& Use a pane in another folder.",
  ],
  [/^That is not a PNG, .*/, "$& Save it as one of those, and attach that."],
  [/^Cannot write in .*/, "$& Check that folder's permissions and the disk's free space."],
  [/not on the daemon's PATH\.$/, "not on crook's PATH. Install it on your computer."],
  [/`(crook [\w -]+)`/g, "“$1”"],
  [/\bthe daemon\b/g, "crook"],
  [/\b(The (?:subagent's )?|read the )transcript(s?)\b/g, "$1conversation$2"],
  [new RegExp(`is open in pane ${PANE_ID}`), "is open"],
  [new RegExp(`\\bPane ${PANE_ID}`, "g"), "The pane"],
  [new RegExp(`\\bpane ${PANE_ID}`, "g"), "the pane"],
];

/** For a failure that crook itself gave. What is not a sentence is Herdr's own text, or its code. */
export function refusalWords(text: string): string {
  const words = REWORDINGS.reduce((now, [from, to]) => now.replace(from, to), text);
  if (/[.?!][)”"']?$/.test(words)) return words;
  const reason = /^\w+$/.test(words) ? words.replaceAll("_", " ") : words;
  return `That was refused: “${reason}”. Look at it on your computer, and try again.`;
}

/** `mayBeDone` is for a request that changes something, and that crook may have got. */
function nextStep(mayBeDone: boolean): string {
  return mayBeDone ? "and see if it went through before you try again" : "then try again";
}

export function silenceWords(isOffline: boolean, mayBeDone: boolean): string {
  const advice = isOffline
    ? "You are offline. Connect to a network"
    : "crook did not answer. Check the connection and that your computer is awake";
  return `${advice}, ${nextStep(mayBeDone)}.`;
}

/** For an answer from something between this device and crook, such as a proxy. */
export function proxyWords(status: number, mayBeDone: boolean): string {
  if (status === 413) return TOO_LARGE;
  if (status >= 500) {
    return `crook did not answer. Check that it is running on your computer, ${nextStep(mayBeDone)}.`;
  }
  return "Something else answered in crook's place, such as a sign-in page. Reload this page.";
}
