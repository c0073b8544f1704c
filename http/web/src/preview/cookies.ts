// Cookies that a script sets for localhost, as relay/cookies.py fits those that a server sets.
import { aroundProperty } from "./patching";

const FOR_LOCALHOST = /;\s*domain\s*=\s*\.?(?:localhost|127\.0\.0\.1)\s*(?=;|$)/gi;
const NEEDS_HTTPS = /;\s*(?:secure|partitioned|samesite\s*=\s*none)\s*(?=;|$)/gi;
const SECURE_NAME = /^\s*(?=__(?:secure|host|http)-)/i;
const RENAMED = /(^|; )crook\.(?=__)/g;

export function patchCookies() {
  aroundProperty(Document.prototype, "cookie", {
    get: (cookies) => cookies.replace(RENAMED, "$1"),
    set(value, _, set) {
      const cookie = String(value).replace(FOR_LOCALHOST, "");
      set(
        isSecureContext ? cookie : cookie.replace(NEEDS_HTTPS, "").replace(SECURE_NAME, "crook."),
      );
    },
  });
}
