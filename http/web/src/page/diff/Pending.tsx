import { Empty } from "../ui/Bar";
import type { Read } from "./reads";

/** Stands in for something that has not been read. The bar says why a read is failing. */
export function Pending({ read, what }: { read: Read<unknown>; what: string }) {
  return read.refusal ? (
    <Empty title={`Cannot show ${what}`}>{read.refusal}</Empty>
  ) : (
    <Empty title={`Reading ${what}…`} />
  );
}
