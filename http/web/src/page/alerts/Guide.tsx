// A card above the inbox that leads a new device to alerts. It returns only if they stop.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { isInApp, needsHandover } from "../platform";
import { useStore } from "../store";
import { Problem, useAction } from "../ui/action";
import { restartGuards } from "../ui/tapGuard";
import { alerts, sendTestAlert, turnAlertsOff, turnAlertsOn, whyNoAlerts } from "./alerts";
import { beginGuide, endGuide, isGuiding } from "./guideState";
import { startHandover } from "./handover";

type Choice = [label: string, work: () => unknown];

interface Props {
  title: string;
  problem?: string;
  leave: Choice;
  next?: Choice;
  children: ComponentChildren;
}

function Step({ title, problem, leave, next, children }: Props) {
  const action = useAction(async (work: () => unknown) => work());
  // The rows below move, and another's Yes may come under a finger.
  useLayoutEffect(() => {
    restartGuards();
    return restartGuards;
  }, [title, problem, action.error]);
  const button = ([label, work]: Choice, look: string) => (
    <button type="button" class={look} onClick={() => action.run(work)}>
      {label}
    </button>
  );
  return (
    <section class="card guide" aria-label="Alerts">
      <div aria-live="polite">
        <h2>{title}</h2>
        <p class="muted">{children}</p>
      </div>
      <Problem text={action.error || problem} />
      <fieldset disabled={action.busy}>
        {button(leave, "button")}
        {next && button(next, "button primary")}
      </fieldset>
    </section>
  );
}

export function Guide() {
  const [state, isNew] = [useStore(alerts), useStore(isGuiding)];
  const [wasTested, setTested] = useState(false);
  const obstacle = whyNoAlerts();
  const skip: Choice = ["Not now", endGuide];
  const test = async () => setTested(await sendTestAlert());

  if (state?.hasStopped) {
    const restart = () => turnAlertsOn().then(beginGuide);
    const leaveOff = () => turnAlertsOff().then(endGuide);
    return (
      <Step title="Alerts have stopped" leave={["Leave off", leaveOff]} next={["Turn on", restart]}>
        {state.problem}
      </Step>
    );
  }
  if (!isNew || !state) return null;
  if (needsHandover && isSecureContext) {
    const title = isInApp ? "Open crook in your browser" : "Add crook to your Home Screen";
    return (
      <Step title={title} leave={skip} next={["Show me how", startHandover]}>
        Alerts work only from there.
      </Step>
    );
  }
  if (obstacle) {
    return (
      <Step title="Alerts cannot work yet" leave={skip}>
        {obstacle}
      </Step>
    );
  }
  if (!state.isOn) {
    return (
      <Step title="Get alerts here" leave={skip} next={["Turn on alerts", turnAlertsOn]}>
        Know when an agent needs you or has finished.
      </Step>
    );
  }
  return wasTested ? (
    <Step title="A test alert is on its way" leave={["Send again", test]} next={["Done", endGuide]}>
      If it does not come, check Do Not Disturb and this device's notification settings.
    </Step>
  ) : (
    <Step
      title="Alerts are on"
      problem={state.problem}
      leave={["Skip", endGuide]}
      next={["Send a test alert", test]}
    >
      See that one arrives.
    </Step>
  );
}
