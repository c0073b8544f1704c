import { useEffect, useRef, useState } from "preact/hooks";
import type { Entry, Sockets, Subagent } from "../../wire";
import { ApiError, askWhyRefused } from "../api";
import { follow } from "../follow";

export interface Transcript {
  session?: string;
  entries: Entry[];
  subagents: Subagent[];
  hasOlder: boolean;
  problem?: string;
}

const UPGRADE_REQUIRED = 426;

export function useTranscript(pane: string, subagent = "") {
  const [transcript, setTranscript] = useState<Transcript>({
    entries: [],
    subagents: [],
    hasOlder: false,
  });
  const line = useRef<{ socket?: WebSocket; asking?: boolean }>({}).current;

  useEffect(() => {
    const query: Sockets["agent-transcript"]["query"] = { pane, subagent };
    let opening = transcript;
    let page: Entry[] = [];

    function onFrame(frame: Sockets["agent-transcript"]["receive"]) {
      if (frame.type === "hello") {
        const { session_id: session, subagents = [], has_older: hasOlder } = frame;
        [opening, page, line.asking] = [{ session, subagents, hasOlder, entries: [] }, [], false];
      } else if (frame.type === "entry") {
        if (frame.live)
          setTranscript((now) => ({ ...now, entries: [...now.entries, frame.entry] }));
        else page.push(frame.entry);
      } else if (frame.type === "backlog_complete") {
        setTranscript({ ...opening, entries: page.splice(0) });
      } else if (frame.type === "page_complete") {
        const older = page.splice(0);
        line.asking = false;
        setTranscript((now) => ({
          ...now,
          hasOlder: frame.has_older,
          entries: [...older, ...now.entries],
        }));
      } else if (frame.type === "subagents") {
        setTranscript((now) => ({ ...now, subagents: frame.subagents }));
      }
    }

    // A socket that is refused cannot say why, but the same URL can when it is fetched.
    const askWhy = () =>
      askWhyRefused(query).catch((error) => {
        if (error instanceof ApiError && error.status && error.status !== UPGRADE_REQUIRED) {
          setTranscript({ entries: [], subagents: [], hasOlder: false, problem: error.message });
        }
      });

    return follow({
      path: "agent-transcript",
      query,
      onFrame,
      onOpen(socket) {
        line.socket = socket;
      },
      onLink: (link) => link === "stale" && askWhy(),
    });
  }, [pane, subagent]);

  function loadOlder() {
    const [oldest] = transcript.entries;
    if (line.asking || !transcript.hasOlder || !oldest) return;
    if (line.socket?.readyState !== WebSocket.OPEN) return;
    line.asking = true;
    const frame: Sockets["agent-transcript"]["send"] = {
      type: "load_older",
      before_seq: oldest.seq,
    };
    line.socket.send(JSON.stringify(frame));
  }

  return { ...transcript, loadOlder };
}
