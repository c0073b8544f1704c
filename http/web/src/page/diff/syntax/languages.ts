// Which language a file is in, by its name.
import { extensionOf, splitPath } from "../views";
import type { Language } from "./grammars";

/** Extensions, and whole names in lower case. */
const NAMES: Record<Language, string> = {
  bash: "sh bash zsh ksh bashrc zshrc envrc",
  c: "c",
  clojure: "clj cljs cljc edn",
  cmake: "cmake cmakelists.txt",
  cpp: "h cc cpp cxx hh hpp hxx cu ino",
  csharp: "cs",
  css: "css",
  dart: "dart",
  dockerfile: "dockerfile containerfile",
  elixir: "ex exs",
  erlang: "erl hrl",
  go: "go",
  graphql: "graphql gql",
  groovy: "groovy gradle jenkinsfile",
  haskell: "hs",
  ini: "ini toml cfg editorconfig gitmodules service",
  java: "java",
  javascript: "js jsx mjs cjs",
  json: "json jsonc json5 jsonl webmanifest ipynb",
  julia: "jl",
  kotlin: "kt kts",
  less: "less",
  lua: "lua",
  makefile: "mk makefile gnumakefile",
  markdown: "md markdown mdx",
  nix: "nix",
  objectivec: "m mm",
  ocaml: "ml mli",
  perl: "pl pm",
  php: "php",
  powershell: "ps1 psm1",
  protobuf: "proto",
  python: "py pyi bzl",
  r: "r",
  ruby: "rb rake gemspec gemfile rakefile podfile",
  rust: "rs",
  scala: "scala sbt",
  scss: "scss",
  sql: "sql",
  swift: "swift",
  typescript: "ts tsx mts cts",
  xml: "xml html htm svg vue svelte astro plist xsl csproj",
  yaml: "yaml yml",
};

const BY_NAME = new Map(
  Object.entries(NAMES).flatMap(([language, names]) =>
    names.split(" ").map((name) => [name, language as Language]),
  ),
);

export function languageOf(path: string): Language | undefined {
  return BY_NAME.get(splitPath(path).name.toLowerCase()) ?? BY_NAME.get(extensionOf(path));
}
