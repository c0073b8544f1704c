// What runs first in each of a previewed page's workers, as page.ts does in the page.
import { patchNetwork } from "./network";
import { askNow, startPorts } from "./ports";
import { hideMark, patchWorkers } from "./workers";

hideMark();
const own = askNow(Number(location.port));
if (own) {
  startPorts([own]);
  patchNetwork();
  patchWorkers();
}
