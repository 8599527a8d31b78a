/** The one command table. Parsing, help and shell completions are all made from it. */

import type { CommandSpec, FlagSpec } from "./cli/command.ts";
import { FORMAT_BY_EXTENSION } from "./cli/formats.ts";
import { REVIEW_COMMANDS } from "./review/table.ts";

const LOCKING: Record<string, FlagSpec> = {
  reason: { short: "m", value: "TEXT", help: "Why, for the history" },
  actor: { value: "NAME", help: "Who, for the history (default: ANNALS_ACTOR, else user@host)" },
  "lock-timeout": { value: "DURATION", help: "How long to wait for another writer (default: 2m)" },
};

const REHEARSING: Record<string, FlagSpec> = {
  "dry-run": { help: "Say what would be done, and write nothing" },
  ...LOCKING,
};

const EXPIRING: Record<string, FlagSpec> = {
  "keep-versions": { value: "N", help: "Keep the newest N versions (default: the catalog's setting)" },
  "expire-after": {
    value: "DURATION",
    help: "Keep a version for this long after it is superseded (default: the catalog's setting)",
  },
  ...REHEARSING,
};

const RANGE: Record<string, FlagSpec> = {
  product: { value: "PRODUCT", help: "Only what concerns this product" },
  since: { value: "WHEN", help: "From this version, instant or day on" },
  until: { value: "WHEN", help: "Up to and including this version, instant or day" },
};

const WHEN = "WHEN is SEQ (42), EPOCH:SEQ (0:42), an RFC 3339 instant, or a date, which means the end of that UTC day.";

const REF =
  `PRODUCT is its live edition. PRODUCT@REF is any of its editions, even a retired one: REF is a label, the start or
  end of an id, "live", "previous" (the one that was live before) or "pending" (the one that waits for release).`;

const READING: Record<string, FlagSpec> = {
  branch: { value: "NAME", help: "Read this branch of a fork, which verify names" },
  verifier: { value: "KEY", help: "Read only what an anchor signed by this key covers. KEY may be its file" },
  anchor: { value: "FILE", orUrl: true, help: "That anchor, as a file or URL (default: the catalog's anchor.txt)" },
};

const ANCHORED: Record<string, FlagSpec> = {
  verifier: { value: "KEY", help: "Fail unless the history extends an anchor signed by this key. KEY may be its file" },
  anchor: READING.anchor!,
};

const AT: Record<string, FlagSpec> = {
  ...READING,
  at: { value: "WHEN", help: "Read the catalog as it was then, expired or not (default: now)" },
};

const TABLES: Record<string, FlagSpec> = {
  key: {
    value: "COLUMNS",
    help: "The columns that tell rows apart, as in date,region (default: declared, or inferred)",
  },
  encoding: { value: "NAME", help: "The encoding of tables that declare none and are not UTF-8: windows-1252, say" },
};

const WRITE: CommandSpec[] = [
  {
    name: "init",
    args: "CATALOG",
    summary: "Make an empty catalog: a folder for data sets and their history",
    flags: { embargo: { help: "Start with the embargo on" }, ...LOCKING },
    example: "annals init ./catalog",
  },
  {
    name: "seal",
    args: "CATALOG PRODUCT PATH [PRODUCT PATH …]",
    summary: "Add a folder or a file as the next edition of a data set, or product",
    details: `The files are copied in and hashed. Several pairs make one version. With the embargo off the edition goes
      live at once; with it on, the edition waits for "release". If the files have not changed there is nothing to do, so
      a retry is safe.

      Version-control folders, .env files, private keys and the litter of operating systems and Office are left out,
      and so are links to them. A GLOB is as in a .gitignore. Data that was expunged or rolled back is refused.

      An edition that has a datapackage.json is checked against it, and compared with the live edition.

      If PATH is the catalog's own products/PRODUCT/EDITION, that StatCat edition is verified and recorded in place.`,
    flags: {
      label: { value: "TEXT", help: "A name for the edition, as in PRODUCT@TEXT" },
      exclude: { value: "GLOB", repeat: true, help: "Leave these files out" },
      include: { value: "GLOB", repeat: true, help: "Take these files, although they would be left out" },
      "release-at": { value: "INSTANT", help: 'When "release --due" may release it' },
      "dry-run": { help: "List what would change, and write nothing" },
      force: {
        help:
          "Seal what is unchanged, was taken back, breaks its descriptor, or has a name that some systems cannot have",
      },
      ...LOCKING,
    },
    example: 'annals seal ./catalog cpi ./out/cpi -m "March figures"',
  },
  {
    name: "infer",
    args: "PATH",
    summary: "Print a first datapackage.json, which says what your tables must look like",
    details:
      `It reads every row of each CSV, TSV and Parquet file, and gives its dialect, column types and key. Save it in
      the folder, and "seal" checks each edition against it.`,
    flags: {
      key: { value: "COL,COL", help: "The key of each table that has these columns (default: inferred)" },
      encoding: { value: "NAME", help: "The encoding of tables that are not UTF-8, such as windows-1252" },
      exclude: { value: "GLOB", repeat: true, help: "Leave these files out" },
      include: { value: "GLOB", repeat: true, help: "Take these files, although they would be left out" },
    },
    example: "annals infer ./out/cpi > ./out/cpi/datapackage.json",
  },
  {
    name: "import",
    args: "CATALOG PRODUCT [PATH …]",
    summary: "Bring in your earlier releases, from Git, dated files or a list",
    details: `Each PATH is a file or folder with a date in its name, such as flu_2024-01-10.csv, 2024-03 or 2024Q1, or a
      folder of those. With --git, each commit that changed PATH is an edition. With --list, each row of a CSV file gives
      a date and a path, and may give a label and a reason.

      Whatever answers by date uses these dates, and says that they were imported. Running it again adds only what is
      new. Commits' ids and subjects are published with their editions, so look at --dry-run first.`,
    flags: {
      git: { value: "PATH", help: "A repository, or a folder or file in its work tree" },
      tags: { value: "GLOB", help: "With --git, take only the commits whose tags match" },
      list: { value: "FILE", help: "A CSV file with the columns date and path" },
      encoding: { value: "NAME", help: "The list's encoding, such as windows-1252 (default: UTF-8)" },
      until: { value: "DATE", help: "Leave out what is dated after this day or instant" },
      exclude: { value: "GLOB", repeat: true, help: "Leave these files out" },
      include: { value: "GLOB", repeat: true, help: "Take these files, although they would be left out" },
      "already-public": { help: "Import although the embargo is on: all of this past has been public" },
      force: { help: "Accept what was taken back, and names that Windows or macOS cannot have" },
      ...REHEARSING,
    },
    example: "annals import ./catalog flu --git ./hub/target-data",
  },
  {
    name: "release",
    args: "CATALOG [PRODUCT [REF]]",
    summary: "Make an embargoed edition live",
    details: "Naming a product releases its edition now, whatever its release time.",
    flags: {
      due: { help: "Release every edition whose time has come" },
      "dry-run": { help: "Say what would go live and which figures it revises, and write nothing" },
      ...LOCKING,
    },
    example: "annals release ./catalog --due",
  },
  {
    name: "rollback",
    args: "CATALOG PRODUCT",
    summary: "Withdraw the live edition, and bring back an earlier one",
    flags: {
      to: { value: "REF", help: "The superseded edition to bring back (default: the last to be superseded)" },
      "if-live": { value: "REF", help: "Refuse unless this edition is the live one" },
      ...LOCKING,
    },
    example: 'annals rollback ./catalog cpi -m "Wrong weights"',
  },
  {
    name: "withdraw",
    args: "CATALOG PRODUCT [REF]",
    summary: "Withdraw an embargoed edition, or a live one with none to go back to",
    flags: LOCKING,
    example: "annals withdraw ./catalog cpi@2026-03",
  },
  {
    name: "retire",
    args: "CATALOG PRODUCT [REF]",
    summary: "Turn a superseded or withdrawn edition into a tombstone",
    details: 'Its files are not deleted. "prune" moves them to the archive.',
    flags: LOCKING,
    example: "annals retire ./catalog cpi@2026-03",
  },
  {
    name: "reinstate",
    args: "CATALOG PRODUCT [REF]",
    summary: "Bring a retired edition back",
    details: "Its files must still verify. It becomes superseded, or withdrawn if it has never been live.",
    flags: LOCKING,
    example: "annals reinstate ./catalog cpi@2026-03",
  },
  {
    name: "embargo",
    args: "CATALOG on|off",
    summary: "Choose whether new editions wait for a release",
    flags: LOCKING,
    example: "annals embargo ./catalog on",
  },
  {
    name: "describe",
    args: "CATALOG FILE",
    summary: "Replace the catalog's description with a JSON object",
    details: `Its title and licence appear in show and in the report. A published copy shows those two, and the url,
      description, publisher and contact of its "site" object. Its numbers and the order of its keys are kept.`,
    flags: LOCKING,
    example: "annals describe ./catalog description.json",
  },
  {
    name: "correct",
    args: "CATALOG",
    summary: "Put every product back as it was. It issues no correction: seal does that",
    details:
      `It makes a new version that has an older version's editions. That version may have expired. The embargo and
      the description stay as they are now.

      To issue corrected figures, "seal" them as a new edition. To take back one product's edition, use "rollback".

      ${WHEN}`,
    flags: { from: { value: "WHEN", help: "The version to go back to (required)" }, ...REHEARSING },
    example: 'annals correct ./catalog --from 2026-03-30 -m "Undo the faulty run"',
  },
];

const READ: CommandSpec[] = [
  {
    name: "ls",
    args: "CATALOG [PRODUCT[@REF]]",
    summary: "List the products, a product's editions, or an edition's files",
    details: `${REF}\n\n${WHEN}`,
    flags: AT,
    example: "annals ls ./catalog cpi@live",
  },
  {
    name: "get",
    args: "CATALOG PRODUCT[@REF] [PATH …]",
    summary: "Copy an edition's files to a folder",
    details: `Each file is checked before it gets its name. A PATH picks a file or a folder of the edition. After an
      interruption, the same command goes on from where it stopped.\n\n${REF}\n\n${WHEN}`,
    flags: {
      output: { short: "o", value: "DIR", help: "The folder to put them in (required)" },
      force: { help: "Replace files in DIR that differ, and remove those that other editions left" },
      ...AT,
    },
    example: "annals get ./catalog cpi --at 2026-03-31 -o cpi",
  },
  {
    name: "cat",
    args: "CATALOG PRODUCT[@REF] PATH",
    summary: "Print one file of an edition",
    details: `Nothing is printed until the whole file has been checked.\n\n${REF}\n\n${WHEN}`,
    flags: AT,
    example: "annals cat ./catalog cpi@2026-03 table.csv",
  },
  {
    name: "verify",
    args: "CATALOG",
    summary: "Prove that nothing in the history or its files has been changed or lost",
    details: "It reports every finding, and exits with 1 if any is an error.",
    flags: {
      product: { value: "PRODUCT", help: "Prove the chain, and check the files of this product alone" },
      "skip-files": { help: "Leave out the editions' manifests and files" },
      quick: { help: "Check only the chain, and the newest root and its leaves" },
      pin: {
        value: "FILE",
        help: "Remember the head in FILE. The next run proves only what is new, and fails if the history was changed",
      },
      "expect-record-sha256": { value: "HASH", help: "Fail unless this record is on the chain" },
      ...ANCHORED,
    },
    example: "annals verify ./catalog",
  },
  {
    name: "log",
    args: "CATALOG",
    summary: "List the versions, newest first",
    details: `${WHEN} For --since, a date means the start of that day.\n\nWith --json, each line is a whole record.`,
    flags: { ...RANGE, limit: { short: "n", value: "N", help: "At most N versions" }, ...READING },
    example: "annals log ./catalog --product cpi -n 20",
  },
  {
    name: "show",
    args: "CATALOG",
    summary: "Show what is live, now or at any version",
    details: WHEN,
    flags: {
      at: { value: "WHEN", help: "The version to show, expired or not (default: the newest)" },
      product: { value: "PRODUCT", help: "Only this product" },
      root: { help: "Print the root's exact bytes" },
      leaf: { value: "PRODUCT", help: "Print the exact bytes of a product's leaf, which lists all its editions" },
      ...READING,
    },
    example: "annals show ./catalog --at 2026-03-31",
  },
  {
    name: "diff",
    args: "CATALOG FROM [TO]",
    summary: "Say which files and figures changed, and what looks like a mistake",
    details: `If FROM is PRODUCT[@REF], and TO is another or a folder, it lists the files that differ, and what was
      revised in each table. With no TO, it compares that edition with the one before. If each is a WHEN, it lists
      the editions whose state differs.\n\n${REF}\n\n${WHEN}`,
    flags: {
      cells: { value: "PATH", help: "Print every change in this table, as CSV" },
      ...TABLES,
      strict: { help: "Exit with 3 if a table gets a warning" },
      lines: { help: "Add the lines of text files that left and came, whatever their order" },
      at: { value: "WHEN", help: "Take FROM as it was then" },
      ...READING,
    },
    example: "annals diff ./catalog cpi@2026-02 cpi@live",
  },
  {
    name: "revisions",
    args: "CATALOG PRODUCT [PATH]",
    summary: "List each value that a table's rows have had, and when",
    details: `There is a row for each stretch of time in which a row of the table was live with the same values: the
      table's columns, then valid_from, valid_to, edition and label. It is CSV, unless it goes to a terminal. PATH names
      the table, if the product has several.`,
    flags: {
      where: { value: "COLUMN=VALUE", repeat: true, help: "Only the rows that have this cell" },
      triangle: { value: "COLUMN", help: "Give this column with a row for each key, and a column for each edition" },
      output: { short: "o", value: "FILE", help: "Write this .csv or .parquet file" },
      ...TABLES,
      ...READING,
    },
    example: "annals revisions ./catalog cpi --where region=north -o revisions.parquet",
  },
  {
    name: "identify",
    args: "CATALOG FILE …",
    summary: "Say which editions hold a file's content",
    details: "It says when each was live, and why one was withdrawn. It exits with 3 if some FILE is in no edition.",
    flags: { product: { value: "PRODUCT", help: "Look only in this product" }, ...READING },
    example: "annals identify ./catalog downloads/table.csv",
  },
  {
    name: "publish",
    args: "CATALOG DEST",
    summary: "Make or update a public copy, with a portal, for any static host",
    details: `DEST is a second catalog, with only the editions that have been live. It also gets latest/PRODUCT/, which
      always has the live files, and a portal with a page for each product and edition. Run it after each release, and
      serve DEST, never CATALOG.`,
    flags: {
      key: { value: "FILE", help: "Sign DEST's anchor.txt with this key, so that readers need not trust the host" },
      "with-withdrawn": { help: "Also carry editions that were withdrawn before they were published" },
      url: { value: "URL", help: "The site's address, for citations, feeds and the sitemap. Later runs keep it" },
      refresh: { help: "Make all of latest/ and the pages again, and unpack what prune has packed" },
      "dry-run": REHEARSING["dry-run"]!,
      "lock-timeout": LOCKING["lock-timeout"]!,
    },
    example: "annals publish ./catalog ./site --key anchor.key",
  },
  {
    name: "export",
    args: "CATALOG",
    summary: "Export the history as W3C PROV, CSV or an HTML report",
    details: `Editions that are under embargo, or were never live, are left out unless you ask for them.\n\n${WHEN}`,
    flags: {
      format: {
        value: "FORMAT",
        choices: ["turtle", "ntriples", "jsonld", "prov-json", "csv", "html"],
        aliases: FORMAT_BY_EXTENSION,
        help: "Default: what FILE's extension says, else turtle",
      },
      output: { short: "o", value: "FILE", help: "Write to this file (default: standard output)" },
      base: { value: "IRI", help: "What the IRIs of versions, products and agents start with" },
      ...RANGE,
      "include-embargoed": { help: "Include embargoed editions, their times and their reasons" },
      "skip-files": { help: "Make the HTML report without checking the editions' files. Its verdict says so" },
      branch: READING.branch!,
      ...ANCHORED,
    },
    example: "annals export ./catalog -o history.html",
  },
  {
    name: "vocabulary",
    args: "",
    summary: "Print the stc: vocabulary that the export uses",
    flags: { checks: { help: "Print the SPARQL checks instead" } },
    example: "annals vocabulary > stc.ttl",
  },
];

const MAINTAIN: CommandSpec[] = [
  {
    name: "migrate",
    args: "CATALOG",
    summary: "Give a StatCat catalog a history",
    details: `It records every root, and then locks out StatCat's writers and whatever reads through statcatlib.
      Running it again finishes or catches up.`,
    flags: {
      follow: { help: "Write the records, and let StatCat's writers carry on" },
      "start-at": { value: "SEQ", help: "Start the history here, as when older roots are damaged" },
      "hand-back": { help: "Bring back what was expired or archived, and return the catalog to StatCat" },
      ...REHEARSING,
    },
    example: "annals migrate ./catalog --dry-run",
  },
  {
    name: "compact",
    args: "CATALOG",
    summary: "Gather each month's records and leaves, for faster reading",
    details: 'It deletes no data. "expire" does this too.',
    flags: REHEARSING,
    example: "annals compact ./catalog",
  },
  {
    name: "expire",
    args: "CATALOG",
    summary: "Delete old roots, having proved that the history rebuilds them",
    details:
      "Leaves and records that are no longer needed are marked, and swept by a run at least one grace period later.",
    flags: EXPIRING,
    example: "annals expire ./catalog --dry-run",
  },
  {
    name: "prune",
    args: "CATALOG",
    summary: "Retire old editions, expire, and archive what is retired",
    details: `Retired editions go into packs in archive/. A run after the grace period sweeps their plain copies. Every
      command reads them as before.`,
    flags: {
      "retire-after": { value: "DURATION", help: "Retire editions superseded or withdrawn for longer than this" },
      ...EXPIRING,
    },
    example: "annals prune ./catalog --retire-after 90d",
  },
  {
    name: "expunge",
    args: "CATALOG PRODUCT@REF [PATH...]",
    summary: "Destroy files of an edition, on the record",
    details: `It is the one way to lose data, and cannot be undone. The edition must not be live or embargoed. A PATH is
      a file or a folder, and with none, every file goes. Names and hashes stay. Run it again if it was cut short.`,
    flags: { yes: { help: "Do it. Without this, only show what would go" }, ...LOCKING },
    example: 'annals expunge ./catalog survey@2026-03 raw/names.csv -m "Personal details, sealed by mistake" --yes',
  },
  {
    name: "config",
    args: "CATALOG [KEY [VALUE]]",
    summary: "Show or set retention",
    details: `The keys are keep_versions, and the durations expire_after, grace, reader_lag, gc_window and
      backup_retention. The last two can be set to "none". With archive off, "prune" packs nothing. It is off
      in a published copy, so that the URLs of old editions keep working.`,
    flags: LOCKING,
    example: "annals config ./catalog expire_after 90d",
  },
  {
    name: "restore",
    args: "CATALOG",
    summary: "Go on from an older backup. It copies no backup: mirror does that",
    details:
      `First copy the backup into place with your own tool, or to a new folder with "mirror". Then this opens a new
      epoch, and loses nothing.

      To mend a few files from a backup, use "repair --from". To go back to an older version on purpose, use "correct".`,
    flags: {
      epoch: { value: "N", help: "The new epoch (default: one above the highest on disk)" },
      branch: { value: "NAME", help: "At a fork, the branch to go on from. The others stay readable" },
      "redate-from": { value: "WHEN", help: "The first version whose time is wrong, since a clock ran ahead" },
      yes: { help: "Really redate. Without it, --redate-from only says which dates' answers would change" },
      ...REHEARSING,
    },
    example: 'annals restore ./catalog -m "Disk failure; backup of 30 March"',
  },
  {
    name: "mirror",
    args: "SOURCE DEST",
    summary: "Make or update a checked copy of a catalog, as a backup",
    details: `Either may be a folder or a bucket, and SOURCE may be a plain URL. It is safe beside writers, checks every
      object against its hash, and costs what is new. It refuses a SOURCE that does not extend DEST's history.`,
    flags: {
      expunge: { help: "Also destroy, in DEST, the files that SOURCE has expunged" },
      "dry-run": REHEARSING["dry-run"]!,
      "lock-timeout": LOCKING["lock-timeout"]!,
    },
    example: "annals mirror ./catalog /mnt/backup/catalog",
  },
  {
    name: "repair",
    args: "CATALOG",
    summary: "Rebuild what is missing or damaged from the history, or take it from a copy",
    details:
      "It writes only bytes that the chain pins, and keeps what it replaces in quarantine/. It exits with 1 if damage remains.",
    flags: {
      from: { value: "OTHER", help: "Check every edition too, and take what is needed from this copy, by hash" },
      "trust-roots": { help: "Make lost newest records again from their roots, which nothing proves" },
      ...REHEARSING,
    },
    example: "annals repair ./catalog --dry-run",
  },
];

const ANCHOR: CommandSpec[] = [
  {
    name: "keygen",
    args: "NAME FILE",
    summary: "Make a signing key in FILE, and print its verifier key",
    details: "FILE is readable by its owner only, and is never overwritten.",
    example: "annals keygen example.org/catalog anchor.key",
  },
  {
    name: "anchor",
    args: "CATALOG",
    summary: "Print a signed statement of the whole history so far",
    details: 'Keep it outside the catalog. "verify --anchor" then detects a cut tail or a rewritten chain.',
    flags: {
      key: { value: "FILE", help: "The signing key (required)" },
      pin: {
        value: "FILE",
        help: "Read only what is new since this pin, refuse a history that does not extend it, and move it on",
      },
      origin: {
        value: "TEXT",
        help: "What the anchor calls this history (default: the key's name and the catalog's id)",
      },
    },
    example: "annals anchor ./catalog --key anchor.key > march.anchor",
  },
  {
    name: "prove",
    args: "CATALOG WHEN",
    summary: "Print one record, with proof that an anchor covers it",
    details: WHEN,
    flags: {
      anchor: { value: "FILE", orUrl: true, help: "The anchor to prove it against, as a file or URL" },
      key: { value: "FILE", help: "Sign a new anchor with this key instead" },
    },
    example: "annals prove ./catalog 42 --anchor march.anchor > 42.proof",
  },
  {
    name: "check-proof",
    args: "FILE",
    summary: "Check a proof, with no catalog",
    flags: {
      verifier: { value: "KEY", help: "The verifier key that its anchor must be signed by, or its file (required)" },
    },
    example: "annals check-proof 42.proof --verifier anchor.pub",
  },
];

const OTHER: CommandSpec[] = [
  {
    name: "demo",
    args: "[DIR]",
    summary: "Take an invented table from two years of dated files to a portal",
    details: "It prints each command that it runs. DIR must be empty or absent; the default is a new temporary folder.",
    example: "annals demo ./demo",
  },
  {
    name: "conformance",
    args: "",
    summary: "Run the conformance suite",
    flags: {
      against: { value: "COMMAND", help: "Test another implementation's command instead of this one" },
      write: { value: "DIR", help: "Write the cases out as folders, with their expected results" },
    },
    example: 'annals conformance --against "python -m other_tool"',
  },
  {
    name: "schema",
    args: "[NAME]",
    summary: "Print one of the JSON Schemas, or list them",
    example: "annals schema record",
  },
  {
    name: "completions",
    args: "bash|zsh|fish|powershell",
    summary: "Print a script that completes commands and flags in a shell",
    example: "source <(annals completions bash)",
  },
];

/** What stands for all the `review` commands in a list of commands. */
export const REVIEW_SUMMARY = "Take a folder of contracts to checked findings";

/** Every command. */
export const COMMANDS: CommandSpec[] = [...WRITE, ...READ, ...MAINTAIN, ...ANCHOR, ...REVIEW_COMMANDS, ...OTHER];

/** A command's own flags, and those that every command has. */
export function flagsOf(spec: CommandSpec): Record<string, FlagSpec> {
  return {
    ...spec.flags,
    json: { help: "Print the result as JSON" },
    help: { short: "h", help: "Print this help" },
  };
}
