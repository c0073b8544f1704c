import { render } from "preact";
import { useEffect } from "preact/hooks";
import { token } from "./api";
import { followBoard } from "./board";
import { DiffScreen } from "./diff/DiffScreen";
import { Home } from "./home/Home";
import { Pairing } from "./Pairing";
import { route } from "./route";
import { useStore } from "./store";
import { SheetHost } from "./ui/Sheet";

function Screen() {
  const [name, pane = ""] = useStore(route);
  if (name === "diff") return <DiffScreen key={pane} pane={pane} />;
  return <Home />;
}

function Paired() {
  useEffect(followBoard, []);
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
