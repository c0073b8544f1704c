import Link from "next/link";
import Counter from "./Counter";

export default function Page() {
  return (
    <main>
      <Counter />
      <Link href="/other">Onward</Link>
      <img alt="Logo" src="http://localhost:8000/logo.svg" />
      <a href="http://localhost:8000/terms">Terms</a>
    </main>
  );
}
