import { useEffect, useState } from "react";

const API = "http://localhost:8000";

export default function App() {
  const [status, setStatus] = useState("Loading");
  const [news, setNews] = useState("");

  async function refresh() {
    const reply = await fetch(`${API}/me`, { credentials: "include" });
    setStatus(reply.ok ? `Hello ${(await reply.json()).name}` : "Logged out");
  }

  function logIn() {
    const request = new XMLHttpRequest();
    request.open("POST", `${API}/login`);
    request.withCredentials = true;
    request.setRequestHeader("Content-Type", "application/json");
    request.onload = refresh;
    request.send(JSON.stringify({ name: "ada" }));
  }

  useEffect(() => {
    refresh().catch((error) => setStatus(error.message));
    const events = new EventSource(`${location.protocol}//${location.hostname}:8000/events`);
    events.onmessage = (event) => setNews(event.data);
    return () => events.close();
  }, []);

  return (
    <main>
      <h1>{status}</h1>
      <p role="status">{news}</p>
      <img alt="Logo" src={`${API}/logo.svg`} />
      <button onClick={logIn}>Log in</button>
      <a href={`${API}/terms`}>Terms</a>
    </main>
  );
}
