/** The flags that every way of installing annals gives Deno. */
export const RUNTIME_FLAGS = [
  // annals must write files and run programs, and beside those a narrower list would guard nothing.
  "--allow-all",
  // A small young generation and a slowly growing heap cut peak memory, for up to about a tenth more time.
  // Starting the young generation at that size spares a short command several collections.
  "--v8-flags=--min-semi-space-size=4,--max-semi-space-size=4,--heap-growing-percent=50",
];
