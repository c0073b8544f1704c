import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, get } from "../api";
import { follow } from "../follow";

export interface Tool {
  id: string;
  name: string;
  subtitle?: string;
  command?: string;
  file?: string;
  diff?: string;
  input_summary?: string;
}

export interface Result {
  for_id: string;
  ok: boolean;
  output_summary?: string;
  diff?: string;
  truncated?: boolean;
}

export interface Entry {
  seq: number;
  role: string;
  kind: string;
  text?: string;
  tool?: Tool;
  result?: Result;
}

export interface Subagent {
  agent_id: string;
  tool_use_id: string;
  agent_type: string;
  description: string;
  done: boolean;
}

type Frame =
  | { type: "hello"; session_id: string; has_older: boolean; subagents?: Subagent[] }
  | { type: "entry"; live: boolean; entry: Entry }
  | { type: "backlog_complete" }
  | { type: "page_complete"; has_older: boolean }
  | { type: "subagents"; subagents: Subagent[] };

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
    const query = { pane, subagent };
    let opening = transcript;
    let page: Entry[] = [];

    function onFrame(frame: Frame) {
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
      get("agent-transcript", query).catch((error) => {
        if (error instanceof ApiError && error.status && error.status !== UPGRADE_REQUIRED) {
          setTranscript({ entries: [], subagents: [], hasOlder: false, problem: error.message });
        }
      });

    return follow<Frame>({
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
    if (line.asking || !transcript.hasOlder || line.socket?.readyState !== WebSocket.OPEN) return;
    line.asking = true;
    line.socket.send(
      JSON.stringify({ type: "load_older", before_seq: transcript.entries[0]?.seq }),
    );
  }

  return { ...transcript, loadOlder };
}
