// A worker cannot read localStorage, so the page leaves the bearer for Approve in a cache.
export const ALERTS_CACHE = "alerts";
export const BEARER_ENTRY = "bearer";
export const QUIET_TAG = "quiet";
