"use client";

import { useEffect, useState } from "react";
import { double } from "./action";

export default function Counter() {
  const [n, set] = useState(0);
  useEffect(() => set((n) => n || 21), []);
  return <button onClick={async () => set(await double(n))}>Value {n}</button>;
}
