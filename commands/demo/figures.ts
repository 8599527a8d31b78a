/** The demo's invented table: a monthly index of retail sales, which is revised as such an index would be. */

/** Each region's level in the first month, and its growth in a month. */
const REGIONS: Record<string, [level: number, growth: number]> = {
  East: [96.4, 0.27],
  North: [98.8, 0.11],
  South: [97.1, 0.19],
  West: [101.2, 0.05],
};

/** Months are counted from January 2022. */
const FIRST_YEAR = 2022;

/** The first release comes out in January 2024, and the last in December 2025. Each has the months before its own. */
export const [FIRST_RELEASE, LAST_RELEASE] = [24, 47];

/** How far off a figure can be in its first release and its second, while late returns come in. */
const EARLY_ERRORS = [1.5, 0.6];

/** A number between -1 and 1 that depends only on `seeds`, and is the same on every machine. */
function noise(...seeds: number[]): number {
  let hash = 17;
  for (const seed of [...seeds, 0, 0]) {
    hash = Math.imul(hash ^ (hash >>> 15) ^ seed, 0x2c1b3c6d);
  }
  return hash / 2 ** 31;
}

const monthName = (month: number): string =>
  `${FIRST_YEAR + Math.floor(month / 12)}-${String(month % 12 + 1).padStart(2, "0")}`;

/** The day of a release: the third Thursday of its month. */
export function releaseDay(release: number): string {
  const weekday = new Date(Date.UTC(FIRST_YEAR, release, 1)).getUTCDay();
  return `${monthName(release)}-${15 + (11 - weekday) % 7}`;
}

function figure(region: number, month: number, release: number): number {
  const [level, growth] = Object.values(REGIONS)[region]!;
  const truth = level + growth * month + 0.9 * Math.sin(month / 5 + region) + 0.35 * noise(region, month);
  const earlyError = (EARLY_ERRORS[release - month - 1] ?? 0) * noise(region, month, 1);
  // Each June, an annual survey replaces the year before. Until then that year drifts from the truth.
  const surveyRelease = 12 * Math.floor(month / 12) + 17;
  const drift = release < surveyRelease ? -0.1 * (month % 12 + 1) * (1 + 0.4 * noise(region, surveyRelease)) : 0;
  return truth + earlyError + drift;
}

/** The table as a release has it. With `slip`, one figure has its decimal point in the wrong place. */
export function tableOf(release: number, { slip = false }: { slip?: boolean } = {}): string {
  const rows = Object.keys(REGIONS).flatMap((name, region) =>
    Array.from({ length: release }, (_, month) => {
      const text = figure(region, month, release).toFixed(1);
      const isSlip = slip && name === "North" && month === release - 2;
      return `${name},${monthName(month)},${isSlip ? text.replace(".", "") : text}\n`;
    })
  );
  return `region,month,index\n${rows.join("")}`;
}

/** The table's `datapackage.json`. */
export const DESCRIPTOR = {
  name: "retail",
  title: "Retail sales by region",
  description: "The volume of retail sales in each month, seasonally adjusted. **These figures are invented.**\n\n" +
    "A month is revised twice as late returns come in, and again in the next June, from the annual survey.",
  keywords: ["retail", "monthly"],
  licenses: [{ name: "CC0-1.0", path: "https://creativecommons.org/publicdomain/zero/1.0/" }],
  resources: [{
    name: "sales",
    path: "sales.csv",
    schema: {
      fields: [
        { name: "region", type: "string", title: "Region" },
        { name: "month", type: "yearmonth", title: "Month" },
        { name: "index", type: "number", title: "Sales index", constraints: { required: true, minimum: 0 } },
      ],
      primaryKey: ["region", "month"],
    },
  }],
};

/** What `describe` is given. */
export const DESCRIPTION = {
  title: "Example Statistics",
  licence: "CC0-1.0",
  site: { publisher: "Example Statistics", description: "Invented figures, which show what annals publishes." },
};
