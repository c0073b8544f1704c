import { Fragment } from "preact";
import { Visible } from "../ui/Visible";

/** A path that wraps after its slashes, and inside a name only if that is wider than the line. */
export function Path({ text }: { text: string }) {
  return (
    <>
      {text.split(/(?<=\/)/).map((part, at) => (
        <Fragment key={at}>
          <wbr />
          <Visible text={part} />
        </Fragment>
      ))}
    </>
  );
}
