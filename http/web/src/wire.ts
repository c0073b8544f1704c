// The daemon's types, by name and by route. `make lint` generates them from its OpenAPI document.
// Import these with `import type` only, so that the page builds without that step.
import type { Routes } from "../generated/wire";

export type * from "../generated/wire";
// Under its own name it would hide TypeScript's `Pick`.
export type { Pick as SentPick } from "../generated/wire";

export type Gets = Routes["get"];
export type Posts = Routes["post"];
export type Sockets = Routes["socket"];

/**
 * `Given`, if it has no key that `Wanted` lacks. TypeScript itself checks that only for a literal,
 * so a renamed optional field would pass in a variable or a spread.
 */
export type Exactly<Wanted, Given> = Given & Record<Exclude<keyof Given, keyof Wanted>, never>;
