// Bundles everything that runs in a browser into dist/.
import { createHash } from "node:crypto";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { iconPng } from "./icon.js";

const common = { bundle: true, minify: true, target: "es2022", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
cpSync("static", "dist", { recursive: true });
for (const size of [180, 192, 512]) writeFileSync(`dist/page/icon-${size}.png`, iconPng(size));
// src/page/alerts/handover.ts says why there are two.
const { start_url, ...manifest } = JSON.parse(readFileSync("dist/page/app.webmanifest", "utf8"));
writeFileSync("dist/page/handover.webmanifest", JSON.stringify({ ...manifest, scope: start_url }));

// With a hash in each name, index.html alone says which build a browser runs.
const ENTRY_POINTS = { app: "src/page/main.tsx", style: "src/page/styles/index.css" };
const { metafile } = await build({
  ...common,
  entryPoints: ENTRY_POINTS,
  entryNames: "[name]-[hash]",
  format: "esm",
  splitting: true,
  metafile: true,
  outdir: "dist/page",
});
const [[app, { imports }], [style]] = Object.values(ENTRY_POINTS).map((source) =>
  Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === source),
);
const preloads = imports
  .filter(({ kind }) => kind === "import-statement")
  .map(({ path }) => `\n    <link rel="modulepreload" href="${basename(path)}">`);
const index = readFileSync("dist/page/index.html", "utf8")
  .replace('"style.css">', `"${basename(style)}">${preloads.join("")}`)
  .replace("app.js", basename(app));
const hash = createHash("sha256").update(index).digest("hex").slice(0, 16);
writeFileSync("dist/page/index.html", index.replace('content=""', `content="${hash}"`));
// Apart from the page, so that they share no file and the first load has none of it.
await build({
  ...common,
  entryPoints: { syntax: "src/page/diff/syntax/worker.ts" },
  chunkNames: "syntax-[name]-[hash]",
  format: "esm",
  splitting: true,
  outdir: "dist/page",
});
await build({ ...common, entryPoints: ["src/worker/worker.ts"], outdir: "dist/page" });
// These run among a page's own scripts, which may declare such a name: `const URL = "…"`.
const GLOBALS = "Blob, Date, Element, Map, Number, Request, Set, String, URL";
const inPreview = {
  ...common,
  banner: { js: `(() => { "use strict"; const { ${GLOBALS} } = globalThis;` },
  footer: { js: "})();" },
  outdir: "dist/preview",
};
await build({ ...inPreview, entryPoints: ["src/preview/worker.ts"] });
await build({
  ...inPreview,
  entryPoints: ["src/preview/page.ts"],
  define: { WORKER_SOURCE: JSON.stringify(readFileSync("dist/preview/worker.js", "utf8")) },
});

const withOverlay = { ...common, loader: { ".css": "text" } };
await build({ ...withOverlay, entryPoints: { overlay: "src/overlay/relayed.ts" }, outdir: "dist" });
await build({
  ...withOverlay,
  entryPoints: ["background", "content", "options", "page-world"].map(
    (name) => `src/extension/${name}.ts`,
  ),
  outdir: "dist/extension",
});
writeFileSync("dist/extension/icon-128.png", iconPng(128));
