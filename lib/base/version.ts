/** The version of annals, as `--version` prints it and as new roots name their producer. */
export const VERSION = "0.3.0";

/** What annals puts in the `producer` of what it writes. */
export const PRODUCER = { name: "annals", version: VERSION };
