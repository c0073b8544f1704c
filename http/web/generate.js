// Reads the daemon's OpenAPI document on stdin, and writes its types to generated/wire.d.ts.
// Only `tsc` needs them: the build erases every import of a type.
import { mkdirSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { compile } from "json-schema-to-typescript";

const NEVER = { tsType: "never" };
const BLOB = { tsType: "globalThis.Blob" };

/** Drops what stands beside a reference, and the limits that would turn arrays into tuples. */
function simplified(key, value) {
  if (key === "minItems" || key === "maxItems") return undefined;
  return value?.$ref ? { $ref: value.$ref.replace("components/schemas", "$defs") } : value;
}

function object(properties, required = Object.keys(properties)) {
  return { type: "object", properties, required };
}

function jsonOf(message) {
  return message?.content["application/json"]?.schema;
}

function queryOf(operation) {
  const parameters = operation.parameters.filter((one) => one.in === "query");
  const required = parameters.filter((one) => one.required).map((one) => one.name);
  return object(Object.fromEntries(parameters.map((one) => [one.name, one.schema])), required);
}

const { paths, components } = JSON.parse(await text(process.stdin), simplified);
const routes = { get: {}, post: {}, socket: {} };
for (const [path, { get, post }] of Object.entries(paths)) {
  const { requestBody, responses } = get ?? post;
  const name = path.slice(1);
  const query = queryOf(get ?? post);
  if (responses[101]) {
    const send = jsonOf(requestBody) ?? NEVER;
    routes.socket[name] = object({ query, receive: jsonOf(responses[101]), send });
  } else if (get) {
    routes.get[name] = object({ query, reply: jsonOf(responses[200]) ?? NEVER });
  } else {
    const body = requestBody ? (jsonOf(requestBody) ?? BLOB) : object({});
    routes.post[name] = object({ query, body, reply: jsonOf(responses[200]) });
  }
}

const schema = {
  ...object({ get: object(routes.get), post: object(routes.post), socket: object(routes.socket) }),
  $defs: components.schemas,
};
const options = { additionalProperties: false, unreachableDefinitions: true, bannerComment: "" };
mkdirSync("generated", { recursive: true });
writeFileSync("generated/wire.d.ts", await compile(schema, "Routes", options));
