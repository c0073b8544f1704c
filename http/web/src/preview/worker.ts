// What runs first in each of a previewed page's workers, as page.ts does in the page.
import { patchNetwork } from "./network";
import { askNow, here, type Relay, startPorts } from "./ports";
import { hideMark, patchWorkers } from "./workers";

/** blobWorkers.ts gives them. Any other worker asks for its own. */
const { crookRelays } = self as { crookRelays?: [Relay, ...Relay[]] };
const own = crookRelays?.[0] ?? askNow(Number(here.port));
hideMark();
if (own) {
  startPorts(crookRelays ?? [own]);
  patchNetwork();
  patchWorkers();
}
