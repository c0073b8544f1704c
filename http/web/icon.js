// Draws the icon, a shepherd's crook, because phones want it as a PNG in several sizes.
import { deflateSync, gzipSync } from "node:zlib";

const GROUND = [24, 92, 74];
const STAFF = [250, 246, 236];
const [CENTRE_X, CENTRE_Y, HOOK, THICKNESS] = [0.48, 0.38, 0.13, 0.042];

function distanceToStaff(x, y) {
  const dx = x - CENTRE_X;
  const dy = y - CENTRE_Y;
  if (dy < 0) return Math.abs(Math.hypot(dx, dy) - HOOK);
  return Math.min(
    Math.hypot(dx - HOOK, Math.max(0, dy - 0.39)),
    Math.hypot(dx + HOOK, Math.max(0, dy - 0.06)),
  );
}

/** Node 20 has no zlib.crc32, but gzip's trailer holds the same sum. */
function crc32(bytes) {
  const zipped = gzipSync(bytes);
  return zipped.readUInt32LE(zipped.length - 8);
}

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const framed = Buffer.alloc(body.length + 8);
  framed.writeUInt32BE(data.length);
  body.copy(framed, 4);
  framed.writeUInt32BE(crc32(body), body.length + 4);
  return framed;
}

export function iconPng(size) {
  const bytes = [];
  for (let y = 0; y < size; y++) {
    bytes.push(0); // This row's filter: none.
    for (let x = 0; x < size; x++) {
      const inside = (THICKNESS - distanceToStaff(x / size, y / size)) * size + 0.5;
      const cover = Math.min(1, Math.max(0, inside));
      bytes.push(...GROUND.map((ground, n) => Math.round(ground + (STAFF[n] - ground) * cover)));
    }
  }
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]); // 8-bit RGB.
  header.writeUInt32BE(size);
  header.writeUInt32BE(size, 4);
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(Buffer.from(bytes))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
