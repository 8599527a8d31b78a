/**
 * Damage is reported as a finding, whose stable code docs/operator/findings.md explains. Decoders and stores throw, and
 * {@link orFinding} says what their error means. A command that cannot go on throws its findings with {@link damageFrom}.
 */

import { type AnnalsError, damaged, isDamage, unfinished } from "./errors.ts";

/** An `error` fails verification. A `warning` deserves a look. A `note` is normal while a writer is at work. */
export type Severity = "error" | "warning" | "note";

/** What mends a finding. */
export interface Fix {
  /** In words, in which CATALOG stands for the catalog's location. */
  fix: string;
  /** The annals command that those words begin with, if they do. */
  command?: "repair" | "migrate" | "expire";
}

const by = (command: Fix["command"], more = ""): Fix => ({ fix: `annals ${command} CATALOG${more}`, command });
const [MIGRATE, EXPIRE] = [by("migrate"), by("expire")];

/** The fix for what the catalog itself can rebuild. */
export const REPAIR: Fix = by("repair");
/** The fix for what nothing in the catalog can rebuild. */
export const BACKUP: Fix = { fix: "copy it back from a backup", command: undefined };
/** The fix for what only a copy has, and a hash pins. */
export const FROM_BACKUP: Fix = by("repair", " --from BACKUP");
/** The fix for a record that must once have existed. */
export const REPAIR_OR_BACKUP: Fix = by("repair", ", or copy history/ back from a backup");

/** Ends a message about damage. */
export const SEE_REPAIR = 'Run "annals verify" to see all the damage, and "annals repair" to mend it.';
/** Ends a message about damage that `repair` cannot mend. */
export const SEE_VERIFY = 'Run "annals verify" to see all the damage.';

/** Each code's usual severity, and what mends it. */
export const FINDING_CODES = {
  "catalog-damaged": { severity: "error", ...REPAIR },
  "catalog-downgraded": { severity: "error", ...REPAIR },
  "catalog-stale": { severity: "warning", ...REPAIR },
  "current-missing": { severity: "error", ...REPAIR },
  "current-damaged": { severity: "error", ...REPAIR },
  "current-behind": { severity: "note", ...REPAIR },
  "root-missing": { severity: "error", ...REPAIR },
  "root-damaged": { severity: "error", ...REPAIR },
  "root-stray": { severity: "error", ...REPAIR },
  "root-unrecorded": { severity: "error", ...MIGRATE },
  "root-chain-broken": { severity: "error", ...BACKUP },
  "root-changes-wrong": { severity: "error", ...BACKUP },
  "leaf-missing": { severity: "error", ...REPAIR },
  "leaf-damaged": { severity: "error", ...REPAIR },
  "record-missing": { severity: "error", ...REPAIR },
  "record-damaged": { severity: "error", ...REPAIR },
  "record-mismatch": { severity: "error", ...REPAIR },
  "record-orphan": { severity: "warning", ...EXPIRE },
  "chain-broken": { severity: "error", ...REPAIR },
  "chain-forked": { severity: "error", fix: "choose a branch with annals restore CATALOG --branch NAME" },
  "branch-kept": { severity: "note", fix: "nothing; --branch NAME reads it" },
  "tail-lost": {
    severity: "error",
    ...by("repair", " if the later editions' files survive, or else annals restore CATALOG"),
  },
  "segment-damaged": { severity: "error", ...REPAIR },
  "segment-overlap": { severity: "error", ...REPAIR },
  "plan-damaged": { severity: "error", ...FROM_BACKUP },
  "plan-unfinished": { severity: "note", ...EXPIRE },
  "seal-unfinished": { severity: "note", ...EXPIRE },
  "manifest-missing": { severity: "error", ...FROM_BACKUP },
  "manifest-damaged": { severity: "error", ...FROM_BACKUP },
  "file-missing": { severity: "error", ...FROM_BACKUP },
  "file-damaged": { severity: "error", ...FROM_BACKUP },
  "file-unlisted": { severity: "error", fix: "move it out of the edition's folder" },
  "pack-missing": { severity: "error", ...FROM_BACKUP },
  "pack-damaged": { severity: "error", ...FROM_BACKUP },
  "packs-damaged": { severity: "error", ...REPAIR },
  "expunged-present": {
    severity: "warning",
    fix:
      "run the same annals expunge again; for a published copy, annals publish; for a mirror, annals mirror --expunge",
  },
  "edition-unrecorded": {
    severity: "warning",
    fix: "in a mirror, run annals mirror again; elsewhere seal it, or move it out if no seal is at work",
  },
  "latest-wrong": { severity: "error", fix: "publish to it again, with --refresh" },
  "derived-wrong": { severity: "error", fix: "publish to it again, with --refresh" },
  "latest-behind": { severity: "warning", fix: "publish to it again, unless a publish is at work" },
  "lookup-wrong": { severity: "error", fix: "publish to it again, with --refresh" },
  "object-stray": { severity: "warning", fix: "move it out of the catalog" },
  "object-unreadable": { severity: "error", fix: "make it readable, and verify again" },
  "time-backwards": { severity: "warning", fix: "set the writers' clocks" },
  "time-ahead": { severity: "warning", fix: "set the clock, or annals restore CATALOG --redate-from SEQ" },
  "expected-record-absent": { severity: "error", fix: "copy history/ back from a backup" },
  "pin-mismatch": {
    severity: "error",
    fix: "find out why; to accept this history all the same, delete the pin's file",
  },
  "anchor-invalid": { severity: "error", fix: "check the anchor file and the verifier key" },
  "anchor-behind": { severity: "warning", fix: "publish again with --key, unless a publish is at work" },
  "anchor-mismatch": { severity: "error", fix: "copy history/ back from a backup" },
} as const satisfies Record<string, { severity: Severity } & Fix>;

/** A stable name for a kind of finding. */
export type FindingCode = keyof typeof FINDING_CODES;

/** One thing that is wrong, or worth knowing, about one object of a catalog. */
export interface Finding extends Fix {
  code: FindingCode;
  severity: Severity;
  path: string;
  message: string;
}

/** A finding, with its code's usual severity and fix unless others are given. */
export function finding(code: FindingCode, details: Pick<Finding, "path" | "message"> & Partial<Finding>): Finding {
  const { path, message, severity = FINDING_CODES[code].severity } = details;
  const { fix, command } = details.fix ? details as Fix : FINDING_CODES[code] as Fix;
  return { code, severity, path, message, fix, ...command && { command } };
}

/** Tells a finding from the object that was asked for. */
export function isFinding(result: unknown): result is Finding {
  return typeof result === "object" && result !== null && "severity" in result;
}

/** What `action` gives, or a finding about `path` if it meets damage. */
export async function orFinding<T>(
  code: FindingCode,
  path: string,
  action: () => T | Promise<T>,
): Promise<T | Finding> {
  try {
    return await action();
  } catch (error) {
    if (isDamage(error)) return finding(code, { path, message: error.message });
    throw error;
  }
}

/** Whether a finding fails verification. */
export const isError = ({ severity }: Finding): boolean => severity === "error";

/** Whether a finding shows damage. What could not be read fails verification too, and may yet be intact. */
export const showsDamage = (found: Finding): boolean => isError(found) && found.code !== "object-unreadable";

/** `findings` with only the first of each code at each path. */
export function distinct(findings: Finding[]): Finding[] {
  const seen = new Set<string>();
  return findings.filter(({ code, path }) => !seen.has(`${code} ${path}`) && seen.add(`${code} ${path}`));
}

const NAMED_AT_MOST = 10;

/** Some findings as part of a one-line error message. */
export function summarise(findings: Finding[]): string {
  const named = findings.slice(0, NAMED_AT_MOST).map(({ path, message }) => `${path}: ${message}`).join("; ");
  return findings.length > NAMED_AT_MOST ? `${named}; and ${findings.length - NAMED_AT_MOST} more` : named;
}

/** A finding as the error that stops a command. */
export function damageFrom({ path, message }: Finding, advice = SEE_REPAIR): AnnalsError {
  return damaged(`Cannot use ${path}: ${message}. ${advice}`);
}

/** Throws if any of `findings` is an error. `action` completes "Cannot …". */
export function stopAtErrors(findings: Finding[], action: string, advice = SEE_REPAIR): void {
  const errors = distinct(findings.filter(isError));
  if (errors.some(showsDamage)) throw damaged(`Cannot ${action}: ${summarise(errors)}. ${advice}`);
  if (errors.length > 0) throw unfinished(`Cannot ${action}: ${summarise(errors)}`);
}
