/** Keeps the words of held files out of the maps and the gap report, which quote what one document says of another. */

import { isObject } from "../../lib/format/shape.ts";
import type { Artifacts } from "../base/artifacts.ts";
import { stableJson } from "../base/files.ts";
import { NO_CITATION } from "../families/edge.ts";
import type { Holds } from "../findings/privilege.ts";

const QUOTING_PATHS = ["families.json", "families.confirmed.json", "model-edges.json", "gap-report.json"];

/** `artifacts`, without a held file's quotes and references, and without the names inside one. */
export function redacted(artifacts: Artifacts, holds: Holds): Artifacts {
  const held = new Set<unknown>(holds.all());
  if (held.size === 0) return artifacts;
  const redact = (key: string, value: unknown): unknown => {
    if (key === "path") return holds.shownPath(value as string);
    if (key === "paths") return (value as string[]).map((path) => holds.shownPath(path));
    if (!isObject(value)) return value;
    if (held.has(value.referred_by)) return { ...value, reference: null };
    return held.has(value.src) && "quote" in value ? { ...value, ...NO_CITATION } : value;
  };
  return new Map([...artifacts].map(([path, content]) => [
    path,
    QUOTING_PATHS.includes(path) ? stableJson(JSON.parse(content as string, redact)) : content,
  ]));
}
