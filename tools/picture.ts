/** `deno run -A tools/picture.ts` takes the README's picture of the demo's portal. It needs `chromium`. */

import { ok, PROJECT, tempFolder } from "./testing/cli.ts";
import { charted, hosted, visiting } from "./testing/visitor.ts";

using temp = tempFolder();
await ok(["demo", temp.path]);
await using host = hosted(`${temp.path}/site`);
await visiting(host, async (visit) => {
  const page = await visit("data/retail/index.html?series=North&at=2024-11", {
    viewport: { width: 1200, height: 1200 },
  });
  await charted(page);
  await page.locator("#explorer").screenshot({ path: `${PROJECT}docs/portal.png` });
});
