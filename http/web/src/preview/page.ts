// What the relay puts first in each page, so that the page's localhost addresses lead to the
// servers of its work tree. The page goes on seeing those addresses as it wrote them.
import { patchBlobWorkers } from "./blobWorkers";
import { patchCookies } from "./cookies";
import { patchElements } from "./elements";
import { patchNavigation } from "./navigation";
import { patchNetwork } from "./network";
import { startPorts } from "./ports";
import { patchStyles } from "./styles";
import { patchWorkers } from "./workers";

const script = document.currentScript;
script?.remove(); // Or a framework that hydrates the head would find a stranger.
if (script?.dataset.ports) {
  startPorts(JSON.parse(script.dataset.ports));
  patchNetwork();
  patchWorkers();
  if (!("policy" in script.dataset)) patchBlobWorkers();
  patchElements();
  patchStyles();
  patchNavigation();
  patchCookies();
}
