import assert from "node:assert/strict";
import { periodOf, periodText } from "./periods.ts";

const read = (text, style?) => {
  const period = periodOf(text, style);
  return period && `${period.grain} ${new Date(period.ms).toISOString().slice(0, 16).replace("T00:00", "")}`;
};

Deno.test("a time is read in the forms that statistical tables use", () => {
  const forms = {
    "year 2019-01-01": ["2019", "2019.0", "2019/20", "2019-20", "2019-2020", "2019–20"],
    "half 2024-07-01": ["2024-S2", "2024H2", "H2 2024"],
    "quarter 2024-04-01": ["2024Q2", "2024-Q2", "2024 q2", "Q2 2024"],
    "month 2011-12-01": ["2011-12", "2011M12", "2011-M12", "201112", "2011 DEC", "December 2011", "Dec-2011"],
    "month 2024-03-01": ["2024/03"],
    "week 2020-12-28": ["2020-W53", "2020W53"],
    "day 2024-02-29": ["2024-02-29", "2024/2/29", "20240229", "29.02.2024", "29 Feb 2024"],
    "instant 2024-02-29T10:30": ["2024-02-29T10:30:00Z", "2024-02-29 10:30", "2024-02-29T11:30:00+01:00"],
  };
  for (const [period, texts] of Object.entries(forms)) for (const text of texts) assert.equal(read(text), period, text);
});

Deno.test("what is no time, or could be two, is not guessed", () => {
  for (
    const text of ["", "Total", "12", "0042", "2023-02-29", "2024Q5", "2024-13", "2024-W54", "2024 XYZ", "03/04/2024"]
  ) {
    assert.equal(read(text), null, text);
  }
  assert.equal(read("03/04/2024", "day-first"), "day 2024-04-03");
  assert.equal(read("03/04/2024", "month-first"), "day 2024-03-04");
});

Deno.test("a year and a second column make one time", () => {
  assert.equal(read(periodText(["2024", "3"], "month")), "month 2024-03-01");
  assert.equal(read(periodText(["2024", "3"], "quarter")), "quarter 2024-07-01");
  assert.equal(read(periodText(["2024", "March"], "month")), "month 2024-03-01");
  assert.equal(read(periodText(["2024", "M03"])), "month 2024-03-01");
});
