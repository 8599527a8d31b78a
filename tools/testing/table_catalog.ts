/** A catalog for tests of the commands that read tables. */

import { annals, ok, tempFolder, writeFiles } from "./cli.ts";

/** A folder's files, or only the text of `gdp.csv`. */
type Files = string | Parameters<typeof writeFiles>[1];

/** A catalog with the product `gdp`, in which each command that writes runs a day after the last. */
export async function tableCatalog(start = "2025-01-01T06:00:00Z") {
  const temp = tempFolder();
  const path = `${temp.path}/catalog`;
  let [days, folders] = [0, 0];
  const now = () => new Date(Date.parse(start) + days * 86_400_000).toISOString();
  const run = (command: string, ...args: string[]) => annals([command, path, ...args], { env: { ANNALS_NOW: now() } });
  const write = (command: string, ...args: string[]) => {
    days++;
    return ok([command, path, ...args], { env: { ANNALS_NOW: now() } });
  };
  const folder = (files: Files) =>
    writeFiles(`${temp.path}/in${folders++}`, typeof files === "string" ? { "gdp.csv": files } : files);
  const seal = (files: Files, label: string, ...flags: string[]) =>
    write("seal", "gdp", folder(files), "--label", label, "--force", ...flags);
  await write("init");
  return { ...temp, catalog: path, now, run, write, folder, seal, wait: (more: number) => days += more };
}
