import { render } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { ShowScreen } from "../worker/shared";
import { keepAlertsCurrent } from "./alerts/alerts";
import { HandoverScreen } from "./alerts/HandoverScreen";
import { handoverCodeIn, linkManifest } from "./alerts/handover";
import { keepClosingOutdated } from "./alerts/outdated";
import { token } from "./api";
import { followBoard } from "./board";
import { DiffScreen } from "./diff/DiffScreen";
import { viewAt } from "./diff/views";
import { Home } from "./home/Home";
import { useMarkRead } from "./home/inbox";
import { keepRemembering } from "./home/remember";
import { Pairing } from "./Pairing";
import { PaneScreen } from "./pane/PaneScreen";
import { keepToTappedTerminal, openAlerted } from "./pane/staleRows";
import { needsHandover } from "./platform";
import { DraftScreen } from "./reviews/DraftScreen";
import { ReviewList } from "./reviews/ReviewList";
import { SentScreen } from "./reviews/SentScreen";
import { paneIn, replace, route } from "./route";
import { useStore } from "./store";
import { Timeline } from "./Timeline";
import { Empty } from "./ui/Bar";
import { SheetHost } from "./ui/Sheet";
import { useIsWide } from "./ui/screen";
import { keepUpgrading } from "./upgrade";

/** Nothing, for the inbox. */
function screenAt([name, id = "", ...rest]: string[]) {
  switch (name) {
    case "diff":
      return <DiffScreen key={id} pane={id} view={viewAt(rest)} />;
    case "pane":
    case "terminal":
      return <PaneScreen key={id} id={id} wantsTerminal={name === "terminal"} />;
    case "timeline":
      return <Timeline />;
    case "reviews":
      return <ReviewList />;
    case "draft":
      return <DraftScreen key={id} id={id} />;
    case "sent":
      return <SentScreen key={id} id={id} />;
    default:
      return null;
  }
}

function NothingOpen() {
  return (
    <main>
      <Empty title="Nothing is open">Choose a piece of work from the list.</Empty>
    </main>
  );
}

function Screen() {
  const parts = useStore(route);
  const [name] = parts;
  const [screen, isWide] = [screenAt(parts), useIsWide()];
  const pane = paneIn(parts);
  useMarkRead(pane);
  // A diff has a list of its own there: its files.
  const isSplit = isWide && name !== "diff";
  // The same elements at every width, or turning a tablet would start the open screen afresh.
  return (
    <div class={isSplit ? "split" : undefined}>
      {isSplit && (
        <nav class="side" aria-label="Inbox">
          <Home isBeside openPane={pane} />
        </nav>
      )}
      <div key="detail" class={isSplit ? "detail" : undefined}>
        {screen ?? (isSplit ? <NothingOpen /> : <Home />)}
      </div>
    </div>
  );
}

function Paired() {
  useLayoutEffect(followBoard, []); // Before the paint, and before any screen's own socket.
  useLayoutEffect(keepToTappedTerminal, []);
  useLayoutEffect(keepRemembering, []);
  useLayoutEffect(keepUpgrading, []);
  useEffect(keepAlertsCurrent, []);
  useEffect(keepClosingOutdated, []);
  return (
    <>
      <Screen />
      <SheetHost />
    </>
  );
}

function App() {
  const [first = ""] = useStore(route);
  const bearer = useStore(token);
  const code = handoverCodeIn(first);
  if (code && needsHandover) return <HandoverScreen code={code} />;
  const isInvitation = /^(pair|token|handover)=/.test(first);
  return bearer && !isInvitation ? <Paired key={bearer} /> : <Pairing invitation={first} />;
}

linkManifest();
// An icon opens the address that it was made from for good, long after its code is spent.
if (token.value && !needsHandover && handoverCodeIn(route.value[0] ?? "")) replace();
render(<App />, document.getElementById("app") as HTMLElement);
// Only a secure context has service workers, and the page works without one.
navigator.serviceWorker?.register("worker.js").catch(() => {});
navigator.serviceWorker?.addEventListener("message", ({ data }: MessageEvent<ShowScreen>) => {
  openAlerted(data.show);
});
