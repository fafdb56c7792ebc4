import { describe, expect, it } from "vitest";
import { AS_KEYS } from "./dialect.ts";
import { parseTable } from "./table.ts";

const read = (text, options) => parseTable(text, "t.csv", options);
const column = (cells, delimiter = ",", options = {}) =>
  read(
    ["id,v", ...cells.map((cell) => `a,"${cell}"`)].map((row) => row.replace(",", delimiter)).join("\n"),
    options,
  );

describe("the layout", () => {
  const ROWS = ["2026-03-09 10:00,1.5", "2026-03-09 11:00,", "2026-03-09 12:00,1200.25"];
  const CLEAN = ["time,watts", ...ROWS].join("\n");
  const european = (text) => text.replaceAll(",", ";").replaceAll(".", ",");

  it.each([
    ["CR line ends", CLEAN.replaceAll("\n", "\r")],
    ["semicolons and decimal commas", european(CLEAN)],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["a sep line", `sep=:\r\n${CLEAN.replaceAll(/([^,\n]*),/g, '"$1":')}`],
    ["spaces before quotes", CLEAN.replaceAll(/,(.*)/g, ', "$1"')],
    ["titles", `Power; rack 4,\nHost:,nx12\nExported,2026-03-10\n\n${CLEAN}`],
    ["a title with commas over semicolons", `Power, rack 4, March\n${european(CLEAN)}`],
    ["blank rows and columns", `,,,\n${CLEAN.replaceAll(/^.*$/gm, ",$&,\n")},,,\n,,,\n`],
    ["a delimiter that ends each row of values", `time,watts\n${ROWS.join(",\n")},`],
    ["units", `time,watts\n,W\n${ROWS.join("\n")}`],
    ["a header that comes again", ["time,watts", ROWS[0], "time,watts", ...ROWS.slice(1)].join("\n")],
    ["totals and a remark", `${CLEAN}\n\nTotal,1201.75\nAverage,600.9\nMade by a tool; do not edit`],
    ["a subtotal", CLEAN.replace("1.5", "1.5\nSubtotal,1.5")],
    ["the date apart from the clock", `date,clock,watts\n${ROWS.join("\n").replaceAll(" ", ",")}`],
  ])("may have %s", (_, text) => {
    const table = read(text);
    expect([...table.numbers("watts")]).toEqual([1.5, Number.NaN, 1200.25]);
    expect([...table.times(table.timeColumn())]).toEqual(
      [10, 11, 12].map((hour) => Date.UTC(2026, 2, 9, hour)),
    );
  });

  it("tells a total with no label from a last row that is only large", () => {
    const rows = "a,b\n1,2\n2,2\n3,2\n4,2\n5,2\n";
    expect(read(`${rows}15,10`)).toMatchObject({
      rowCount: 5,
      notes: ['t.csv:7: left out the sums "15,10"'],
    });
    expect(read(`${rows}15,11`)).toMatchObject({ rowCount: 6, notes: [] });
    expect(read("user,cpu\nada,1\nmax,2").rowCount).toBe(2);
  });

  it("reads one column, whose empty lines may be rows", () => {
    expect([...read("watts\n1,5\n\n2,5\n\n").numbers("watts")]).toEqual([1.5, 2.5]);
    expect([...read("watts\n1\n\n2\n\n", { keepEmptyRows: true }).numbers("watts")]).toEqual([
      1,
      Number.NaN,
      2,
    ]);
  });

  it("finds names as people type them, and counts lines through wrapped cells", () => {
    const table = read('Title\n"CPU  Use",note,x,X\n1,"two\nlines",3,4\n\n2,,5,6');
    expect([table.nameOf(" cpu_use"), table.numbers("X")[0], table.lineOf(1)]).toEqual(["CPU  Use", 4, 6]);
    expect(table.timeColumn()).toBeUndefined();
  });

  it.each([
    ["", "t.csv:1: the file is empty"],
    ["1,2\n3,4", "t.csv:1: no row of column names"],
    ["a,v\n1,2\n3,4,5\n6,7", 't.csv:3: "3,4,5" has 3 cells, and the header on line 1 has 2; put quotes'],
    ["a,b,v\n1,2,3\n4,5", 't.csv:3: "4,5" has 2 cells'],
    ['a,v\n1,2\n3,"4\n5,6', "t.csv:3: a quote opens here"],
    ["v,a,v\n1,2,3", 't.csv:1: columns 1 and 3 are both named "v"'],
    ["a,vv\n1,2", 'there is no column "v"; did you mean'],
    ["PK\x03\x04\0\0", "save it as CSV"],
    [`v\n${"1".repeat(100_001)}`, "t.csv:2: the line is longer than the limit"],
    [`${"a,".repeat(2000)}v\n`, "more columns than the limit of 2000"],
    ["\n".repeat(1_000_002), "more rows than the limit"],
  ])("refuses bad file %#", (text, message) => {
    expect(() => read(text).numbers("v")).toThrow(message);
  });
});

describe("numbers", () => {
  it.each([
    [["1,234.5", "12", "1,234"], ",", [1234.5, 12, 1234]],
    [["1.234,5", "1.234", "-0,5"], ";", [1234.5, 1234, -0.5]],
    [["1\u202f234,5", "1’234", "−2"], ";", [1234.5, 1234, -2]],
    [["1.234", "2.500"], ",", [1.234, 2.5]],
    [["12,34,567", "1,234,567"], ",", [1234567, 1234567]],
    [["1,5E+03", "2e-2"], ";", [1500, 0.02]],
    [["190 W", "1.1 kW", "500 mW", "0"], ",", [190, 1100, 0.5, 0]],
    [["950", "1.2 K", "3.80 Bil"], ",", [950, 1200, 3.8e9]],
    [["512 MiB", "1.5 GiB"], ",", [2 ** 29, 1.5 * 2 ** 30]],
    [["12 req/s", "1.2K req/s"], ",", [12, 1200]],
    [["45%", "0.5 %"], ",", [45, 0.5]],
    [["$1.50", "($2.00)", "-$3", "$-4"], ",", [1.5, -2, -3, -4]],
    [["0,31 €/kWh"], ";", [0.31]],
    [["", "null", "NaN", "N/A", "undefined", "#N/A", "-", "1"], ",", [...Array(7).fill(Number.NaN), 1]],
  ])("reads %j", (cells, delimiter, values) => {
    expect([...column(cells, delimiter).numbers("v")]).toEqual(values);
  });

  it.each([
    [
      ["7", "1,234"],
      ",",
      't.csv:3: v: "1,234" may be 1.234 or 1234; set --decimal "," for the first, or --decimal "."',
    ],
    [["1.234"], ";", 'set --decimal "." for the first'],
    [["1.5", "2,5"], ";", 't.csv:3: v: "2,5" is no number with the decimal mark "." of "1.5"'],
    [["1", "12abc"], ",", 't.csv:3: v: "12abc" is not a number'],
    [["2", "500m"], ",", '"500m" is not a number'],
    [["1", "0x10"], ",", '"0x10" is not a number'],
    [["1", "1.2.3"], ",", '"1.2.3" is not a number'],
    [["1", "+Inf"], ",", '"+Inf" is not a number'],
    [["1e999"], ",", "beyond the limit"],
    [["45%", "0.5"], ",", '"0.5" lacks the unit of "45%"'],
    [["1.2 kW", "900"], ",", '"900" lacks the unit'],
    [["1 kWh", "2 kW"], ",", '"2 kW" lacks the unit'],
  ])("refuses %j", (cells, delimiter, message) => {
    expect(() => column(cells, delimiter).numbers("v")).toThrow(message);
  });

  it("settles the decimal mark by an option or by another column", () => {
    expect(column(["1,234"], ";", { decimal: "," }).numbers("v")[0]).toBe(1.234);
    expect(column(["1,234"], ";", { decimal: "." }).numbers("v")[0]).toBe(1234);
    expect(read("a;v\n0,5;1.234").numbers("v")[0]).toBe(1234);
    expect(() => read('cpus,v\n"0,1",1.234', { spell: AS_KEYS }).numbers("v")).toThrow('set decimal: "."');
  });
});

describe("times", () => {
  it.each([
    "2026-03-25T14:05:00Z",
    "2026-03-25 15:05:00,000+01:00",
    "2026/3/25 14:05 UTC",
    "25.03.26 14:05",
    "25/03/2026, 14:05:00",
    "3/25/26 2:05 PM",
    "25-Mar-2026 14:05",
    "March 25th, 2026 at 2:05\u202fp.m.",
    "Wed Mar 25 2026 09:05:00 GMT-0500 (Central Daylight Time)",
    "20260325T140500Z",
    "202603251405",
    "1774447500",
    "1,774,447,500",
    "1774447500000",
    "1.7744475e9",
  ])("reads %s", (cell) => {
    const table = read(`n,timestamp\n1,"${cell}"\n2,`);
    expect([...table.times(table.timeColumn())]).toEqual([Date.UTC(2026, 2, 25, 14, 5), Number.NaN]);
  });

  it("takes the order of day and month from any row, the option, or dots", () => {
    const first = (cells, options) => new Date(column(cells, ",", options).times("v")[0]).toISOString();
    expect(first(["01/02/2026 12:30 AM", "01/13/2026"])).toMatch("2026-01-02T00:30");
    expect(first(["01/02/2026"], { dateOrder: "dmy" })).toMatch("2026-02-01");
    expect(first(["01.02.2026"])).toMatch("2026-02-01");
    expect(first(["01.02.2026"], { dateOrder: "mdy" })).toMatch("2026-01-02");
  });

  it.each([
    [
      ["01/01/2026", "01/02/2026"],
      't.csv:3: v: "01/02/2026" may have the day or the month first; set --date-order dmy',
    ],
    [["13/01/2026", "01/14/2026"], 'another order than "13/01/2026"'],
    [["2026-02-30"], "not a time that exists"],
    [["2026-02-03 25:00"], "not a time that exists"],
    [["2026-02-03 10:00 CET"], "with an offset such as +01:00"],
    [["2026-02-03 10:00 (CET)"], "with an offset such as +01:00"],
    [["26-02-03"], "is not a time"],
    [["46090.5"], "format the column as dates"],
    [["1.77445E+12"], "a spreadsheet has rounded"],
  ])("refuses %j", (cells, message) => {
    expect(() => column(cells).times("v")).toThrow(message);
  });
});
