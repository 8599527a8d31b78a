import { inferDescriptor } from "../tables/descriptor/infer.ts";
import { observerOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";

/** Prints a first descriptor. */
export async function run(call: Call): Promise<void> {
  const descriptor = await inferDescriptor(call.arg(0), {
    ...observerOf(call),
    key: call.text("key")?.split(","),
    encoding: call.text("encoding"),
    exclude: call.texts("exclude"),
    include: call.texts("include"),
  });
  if (call.has("json")) return call.out.json(descriptor);
  for (const line of JSON.stringify(descriptor, null, 2).split("\n")) call.out.line(line);
}
