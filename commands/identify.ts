import { counted } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { summarise } from "../lib/base/findings.ts";
import { digestStream } from "../lib/base/hash.ts";
import { fileAt, streamLocal } from "../lib/base/local.ts";
import { editionName } from "../lib/format/edition_id.ts";
import { identify } from "../lib/read/identify.ts";
import { isLoss } from "../lib/read/summaries.ts";
import { observerOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { lifeText, stateText } from "./cli/print.ts";
import { historyOf } from "./cli/reading.ts";

/** Says which editions hold the content of some local files. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const history = await historyOf(call);
  const given: { file: string; sha256: string }[] = [];
  for (const file of call.args.slice(1)) {
    if (!fileAt(file)) throw usage(`Cannot identify ${file}: it is not a file`);
    given.push({ file, sha256: (await digestStream(streamLocal(file))).sha256 });
  }
  const query = { ...observerOf(call), hashes: given.map(({ sha256 }) => sha256), productId: call.text("product") };
  const { holders, unread } = await identify(history, query);
  const files = given.map((file) => ({ ...file, editions: holders.get(file.sha256)! }));

  if (call.has("json")) out.json({ files, unread: unread.length });
  for (const { file, editions } of call.has("json") ? [] : files) {
    out.line(`${file}: in ${editions.length === 0 ? "no edition" : counted(editions.length, "edition")}`);
    out.table(editions.map((edition) => {
      const { product_id, paths: [path, ...more] } = edition;
      const names = more.length > 0 ? `${path} and ${more.length} more` : path!;
      return [`  ${product_id}`, editionName(edition), names, stateText(edition), lifeText(edition)];
    }));
  }
  if (unread.length > 0) {
    const why = summarise(unread.flatMap(({ finding }) => finding ?? [])) || "retired before the history starts";
    out.warn(`annals: Cannot look in ${counted(unread.length, "edition")}: ${why}`);
  }
  if (unread.some(({ edition, finding }) => isLoss(history, edition, finding))) return "damaged";
  if (files.some(({ editions }) => editions.length === 0)) return "refused";
}
