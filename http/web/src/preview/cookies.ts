// Cookies that a script sets for localhost, as relay/cookies.py fits those that a server sets.
import { aroundProperty } from "./patching";

const FOR_LOCALHOST = /;\s*domain\s*=\s*\.?(?:localhost|127\.0\.0\.1)\s*(?=;|$)/gi;
const NEEDS_HTTPS = /;\s*(?:secure|partitioned|samesite\s*=\s*none)\s*(?=;|$)/gi;

export function patchCookies() {
  aroundProperty(Document.prototype, "cookie", {
    set(value, _, set) {
      const cookie = String(value).replace(FOR_LOCALHOST, "");
      set(isSecureContext ? cookie : cookie.replace(NEEDS_HTTPS, ""));
    },
  });
}
