import {
  alerts,
  refreshAlerts,
  sendTestAlert,
  turnAlertsOff,
  turnAlertsOn,
  whyNoAlerts,
} from "../alerts/alerts";
import { startHandover } from "../alerts/handover";
import { info } from "../board";
import { isInApp, needsHandover } from "../platform";
import { href } from "../route";
import { useStore } from "../store";
import { Problem, useAction, useLoad } from "../ui/action";
import { Sheet, toast } from "../ui/Sheet";

async function test() {
  if (await sendTestAlert()) toast("A test alert is on its way");
}

export function MachineMenu() {
  const [about, state] = [useStore(info), useStore(alerts)];
  const obstacle = whyNoAlerts();
  const act = useAction((work: () => Promise<void>) => work());
  // After a tap too: a request whose reply was lost may have been done.
  const look = useLoad(async () => act.busy || refreshAlerts(), [act.busy]);
  const isOn = state?.isOn;
  const problem =
    state?.problem && `${isOn ? "The last alert failed" : "Alerts have stopped"}. ${state.problem}`;

  return (
    <Sheet title={about?.server_name ?? "crook"}>
      <nav class="menu">
        <a href={href("timeline")}>Timeline</a>
        <a href={href("reviews")}>Reviews</a>
        {needsHandover && (
          <button type="button" disabled={act.busy} onClick={() => act.run(startHandover)}>
            {isInApp ? "Open in your browser" : "Add to Home Screen"}
          </button>
        )}
        <button
          type="button"
          disabled={Boolean(obstacle) || act.busy || !(state || look.error)}
          onClick={() => act.run(isOn ? turnAlertsOff : turnAlertsOn)}
        >
          Turn alerts {isOn ? "off" : "on"}
        </button>
        {isOn && (
          <button type="button" disabled={act.busy} onClick={() => act.run(test)}>
            Send a test alert
          </button>
        )}
      </nav>
      {obstacle && <p class="muted">{obstacle}</p>}
      <Problem text={act.error || look.error || problem} />
      {about?.machines && (
        <nav class="menu" aria-label="Other machines">
          {about.machines.map(({ name, url }) => (
            <a key={name} href={url}>
              Switch to {name}
            </a>
          ))}
        </nav>
      )}
    </Sheet>
  );
}
