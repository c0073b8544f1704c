// The guide to alerts runs from a pairing until it is finished or skipped, and then never again.
import { Store } from "../store";

const KEY = "crook.guide";

export const isGuiding = new Store(localStorage.getItem(KEY) !== null);

export function beginGuide() {
  localStorage.setItem(KEY, "1");
  isGuiding.value = true;
}

export function endGuide() {
  localStorage.removeItem(KEY);
  isGuiding.value = false;
}
