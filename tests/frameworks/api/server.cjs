// An API for a front end on localhost:5173. It records each request in seen.jsonl.
const fs = require("node:fs");
const cors = require("cors");
const express = require("express");

const LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="40"/></svg>';
const app = express();

app.use((request, response, next) => {
  const { method, path, headers } = request;
  fs.appendFileSync(`${__dirname}/seen.jsonl`, `${JSON.stringify({ method, path, headers })}\n`);
  next();
});
app.use(cors({ origin: "http://localhost:5173", credentials: true }), express.json());

app.post("/login", (request, response) => {
  response.cookie("session", request.body.name, { httpOnly: true, sameSite: "strict" });
  response.json({});
});
app.get("/me", (request, response) => {
  const name = /(?:^|; )session=(\w+)/.exec(request.headers.cookie ?? "")?.[1];
  response.status(name ? 200 : 401).json({ name });
});
app.get("/events", (request, response) => {
  response.type("text/event-stream").write("data: one new order\n\n");
});
app.get("/stock", (request, response) => response.json({ left: request.query.of.length }));
app.get("/logo.svg", (request, response) => response.type("svg").send(LOGO));
app.get("/terms", (request, response) => response.send("<h1>The terms</h1>"));
app.use((request, response) => response.status(404).json({ error: "not found" }));

app.listen(8000, "127.0.0.1");
