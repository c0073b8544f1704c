// node.cjs origin PORT: a fast server. node.cjs proxy PORT TARGET: http-proxy with keep-alive.
const http = require("node:http");
const [role, port, target] = process.argv.slice(2);
const block = Buffer.alloc(1 << 20);

async function origin(request, response) {
  if (request.url !== "/large") return response.end("ok");
  response.setHeader("Content-Length", 512 * block.length);
  for (let sent = 0; sent < 512; sent++) {
    if (!response.write(block)) await new Promise((resolve) => response.once("drain", resolve));
  }
  response.end();
}

if (role === "origin") http.createServer(origin).listen(port, "127.0.0.1");
else {
  require("../frameworks/node_modules/http-proxy")
    .createProxyServer({ target, agent: new http.Agent({ keepAlive: true }) })
    .listen(port, "127.0.0.1");
}
