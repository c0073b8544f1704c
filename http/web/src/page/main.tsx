import { render } from "preact";
import { useEffect } from "preact/hooks";
import { keepAlertsCurrent } from "./alerts";
import { token } from "./api";
import { followBoard } from "./board";
import { DiffScreen } from "./diff/DiffScreen";
import { viewAt } from "./diff/views";
import { Home } from "./home/Home";
import { Pairing } from "./Pairing";
import { PaneScreen } from "./pane/PaneScreen";
import { DraftScreen } from "./reviews/DraftScreen";
import { ReviewList } from "./reviews/ReviewList";
import { SentScreen } from "./reviews/SentScreen";
import { route } from "./route";
import { useStore } from "./store";
import { Timeline } from "./Timeline";
import { SheetHost } from "./ui/Sheet";

function Screen() {
  const [name, id = "", ...rest] = useStore(route);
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
      return <Home />;
  }
}

function Paired() {
  useEffect(followBoard, []);
  useEffect(keepAlertsCurrent, []);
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
  const isInvitation = /^(pair|token)=/.test(first);
  return bearer && !isInvitation ? <Paired key={bearer} /> : <Pairing invitation={first} />;
}

render(<App />, document.getElementById("app") as HTMLElement);
// Only a secure context has service workers, and the page works without one.
navigator.serviceWorker?.register("worker.js").catch(() => {});
