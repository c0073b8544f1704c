import { useEffect, useState } from "preact/hooks";
import { boxOf } from "./paths";

/** Follows its element, whatever scrolls or moves. */
export function Outline({ find, label }: { find(): Element | null; label?: string }) {
  const [place, setPlace] = useState("");
  useEffect(() => {
    let frame = 0;
    function track() {
      const element = find();
      const box = element?.isConnected && boxOf(element);
      setPlace(
        box ? `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px` : "",
      );
      frame = requestAnimationFrame(track);
    }
    track();
    return () => cancelAnimationFrame(frame);
  }, [find]);
  return place ? (
    <div class="outline" style={place}>
      {label && <span>{label}</span>}
    </div>
  ) : null;
}
