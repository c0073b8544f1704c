import { subscription, turnAlertsOff, turnAlertsOn, whyNoAlerts } from "../alerts";
import { post } from "../api";
import { info } from "../board";
import { href } from "../route";
import { useStore } from "../store";
import { Problem, useAction, useLoad } from "../ui/action";
import { Sheet } from "../ui/Sheet";

const NO_PUSH =
  "This browser could not reach its notification service. Check the connection, and try again.";

export function MachineMenu() {
  const about = useStore(info);
  const obstacle = whyNoAlerts();
  const act = useAction((work: () => Promise<void>) =>
    work().catch((error) => {
      throw error instanceof DOMException ? new Error(NO_PUSH) : error;
    }),
  );
  const isOn = Boolean(useLoad(subscription, [act.busy]).value);

  async function test() {
    const { delivered } = await post("testpush", {});
    if (!delivered)
      throw new Error("The alert was not delivered. Turn alerts off and on, and try again.");
  }

  return (
    <Sheet title={about?.server_name ?? "crook"}>
      <nav class="menu">
        <a href={href("timeline")}>Timeline</a>
        <a href={href("reviews")}>Reviews</a>
        <button
          type="button"
          disabled={Boolean(obstacle) || act.busy}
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
      <Problem text={act.error} />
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
