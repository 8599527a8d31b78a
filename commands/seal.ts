import { counted, sizeText } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { summarise } from "../lib/base/findings.ts";
import { editionName } from "../lib/format/edition_id.ts";
import { labelOf } from "../lib/format/leaf.ts";
import { WHY_LEFT_OUT } from "../lib/read/selection.ts";
import { DescriptorError, sealChanged, type SealedProduct } from "../tables/descriptor/seal.ts";
import { instantArgument, storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { committedJson, printCommitted, timeText } from "./cli/print.ts";

const NAMED_AT_MOST = 10;
const CHANGES = ["added", "changed", "removed"] as const;

/** Seals folders or files as new editions. */
export async function run(call: Call): Promise<Outcome | void> {
  const pairs = call.args.slice(1);
  if (pairs.length % 2 !== 0) throw usage(`Cannot run "seal": the product "${pairs.at(-1)}" has no PATH after it`);
  const [releaseAt, label, isDry] = [call.text("release-at"), call.text("label"), call.has("dry-run")];
  const { committed, products } = await sealChanged(await storeOf(call), {
    ...writeOptionsOf(call),
    sources: pairs.flatMap((productId, i) => i % 2 === 0 ? { productId, folder: pairs[i + 1]! } : []),
    releaseAtUs: releaseAt === undefined ? undefined : instantArgument(releaseAt, "--release-at"),
    label,
    exclude: call.texts("exclude"),
    include: call.texts("include"),
    force: call.has("force"),
  }).catch(async (error) => {
    if (error instanceof DescriptorError) (await import("./seal_tables.ts")).printRefusal(call, error);
    throw error;
  });
  const unlabelled = products.filter(({ same_as }) => label !== undefined && same_as && labelOf(same_as) !== label);
  if (unlabelled.length > 0) {
    const which = unlabelled.length === 1
      ? `${unlabelled[0]!.product_id} has not changed, so it has`
      : `${counted(unlabelled.length, "product")} have not changed, so they have`;
    call.out.warn(`annals: ${which} no edition "${label}". --force makes one.`);
  }
  const damaged = products.filter(({ damage }) => damage.length > 0);
  for (const { product_id, damage } of damaged) {
    call.out.warn(`annals: The stored copy of ${product_id} is damaged. ${summarise(damage)}`);
  }
  if (damaged.length > 0) {
    call.out.warn(
      'annals: Mend it with "annals repair CATALOG --from BACKUP". With no backup, seal these files again with --force, ' +
        'and then run "annals repair CATALOG --from CATALOG".',
    );
  }
  const outcome = damaged.length > 0 ? "damaged" : undefined;
  if (call.has("json")) {
    const made = { committed: committed !== null, ...isDry && { dry_run: true } };
    call.out.json({ ...made, ...committed && committedJson(committed), products: products.map(productJson) });
    return outcome;
  }
  if (isDry && products.some(({ same_as }) => !same_as)) call.out.line("Would seal:");
  else if (committed || !outcome) printCommitted(call, committed, "the files have not changed");
  for (const product of products) {
    printProduct(call, product);
    const { product_id, descriptor, tables = [] } = product;
    if (descriptor) (await import("./seal_tables.ts")).printInspection(call, product_id, { descriptor, tables });
  }
  return outcome;
}

const leftOutCount = ({ left_out }: SealedProduct): number => left_out.reduce((sum, { files }) => sum + files, 0);

function productJson(product: SealedProduct): object {
  const counts = Object.fromEntries(CHANGES.map((change) => [change, product[change].length]));
  return { ...product, same_as: product.same_as?.edition_id ?? null, ...counts };
}

function summaryOf(product: SealedProduct): string {
  const { same_as, files, size_bytes } = product;
  if (same_as) {
    const due = same_as.release_at ? `, due ${timeText(same_as.release_at)}` : "";
    const name = editionName({ edition_id: same_as.edition_id, label: labelOf(same_as) });
    return `the same files as ${name}, which is ${same_as.state}${due}`;
  }
  const counts = CHANGES.map((change) => counted(product[change].length, change, change));
  const leftOut = counted(leftOutCount(product), "left out", "left out");
  return `${counted(files, "file")}, ${sizeText(size_bytes)}: ${[...counts, leftOut].join(", ")}`;
}

/** Prints what became of one source. A dry run names every file. */
function printProduct(call: Call, product: SealedProduct): void {
  const isDry = call.has("dry-run");
  const list = (verb: string, names: string[]): void => {
    const shown = isDry ? names : names.slice(0, NAMED_AT_MOST);
    for (const name of shown) call.out.line(`  ${verb.padEnd(8)}  ${name}`);
    if (shown.length < names.length) call.out.line(`  ${verb.padEnd(8)}  and ${names.length - shown.length} more`);
  };
  call.out.line(`${product.product_id}: ${summaryOf(product)}`);
  if (isDry) { for (const change of CHANGES) list(change, product[change]); }
  for (const [why, text] of Object.entries(WHY_LEFT_OUT)) {
    list("left out", product.left_out.filter((left) => left.why === why).map(({ path }) => `${path} (${text})`));
  }
  list("dropped", product.empty_folders.map((path) => `${path}/ (an empty folder)`));
}
