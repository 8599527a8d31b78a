import type { CommandSpec, FlagSpec } from "../cli/command.ts";

const room: FlagSpec = { value: "DIR", help: "Where the source files are, if they have moved since the scan" };
const retryParked: FlagSpec = { help: "Give each parked job three more attempts" };
const model: Record<string, FlagSpec> = {
  worker: { value: "CMD", help: "A shell command that reads one job on stdin and prints one answer" },
  endpoint: { value: "URL", help: "The base of an OpenAI-compatible API" },
  model: { value: "NAME", help: "The model to ask at the endpoint" },
  jobs: { value: "N", short: "j", help: "Have N jobs under way at once (default: 4)" },
  timeout: { value: "SECONDS", help: "The time allowed for one attempt (default: 600)" },
};

/** The `annals review` commands. Every catalog command loads this table, so it imports nothing that runs. */
export const REVIEW_COMMANDS: CommandSpec[] = [
  {
    name: "review scan",
    args: "ROOM RUN",
    summary: "Hash every file in a folder, extract its text, and plan the reads",
    details: "ROOM is never changed, and nothing is sent anywhere. RUN is created if it does not exist.",
    flags: {
      "defer-non-unit-metadata": { help: "Plan no metadata reads: review each document alone, if Gate 1 approves" },
      "expand-bank": { help: "Trust no regex record: plan a read for every banked document" },
      "ocr-model": {
        value: "FILE",
        repeat: true,
        help: "Recognise scans that are not in English with this Tesseract model",
      },
      jobs: { value: "N", short: "j", help: "Read N files at once (default: one for each core)" },
    },
    example: "annals review scan ./contracts ./run",
  },
  {
    name: "review open",
    args: "RUN",
    summary: "Take a scanned run through the gates to a report, in your browser",
    details:
      "It prints an address on this machine, and serves until it is stopped. Each decision is recorded when it " +
      "is saved. With --endpoint or --worker, a button sends the jobs to your model; nothing is sent until it is pressed.",
    flags: {
      ...model,
      port: { value: "N", help: "Listen on this port (default: the same one for the same RUN)" },
      room,
    },
    example: "annals review open ./run --endpoint http://localhost:11434/v1 --model NAME",
  },
  {
    name: "review run",
    args: "RUN",
    summary: "Send the pending jobs to your model, and stop at the next gate",
    details: "Each answer is validated as it arrives. A job is tried three times, and then parked. An interrupted " +
      "run goes on from where it was. With no worker, nothing is sent. An endpoint's key is read from ANNALS_API_KEY.",
    flags: {
      ...model,
      "retry-parked": retryParked,
      "park-failed": { help: "Park the jobs at which the worker fails, and go on, even if it fails at all of them" },
      room,
    },
    example: "annals review run ./run --endpoint http://localhost:11434/v1 --model NAME",
  },
  {
    name: "review jobs",
    args: "RUN",
    summary: "Write out the pending jobs, for a host that dispatches them itself",
    details: "Each job is all that a model needs. Give each to a fresh context, and hand the answers to " +
      '"review submit". Without --out, the jobs are printed, one JSON object on each line.',
    flags: {
      out: { value: "DIR", short: "o", help: "Write a file for each job, in place of the job files already there" },
      format: { value: "FORMAT", choices: ["json", "text"], help: "With --out: JSON, or text with image files" },
      "retry-parked": retryParked,
      room,
    },
    example: "annals review jobs ./run --out ./jobs --format text",
  },
  {
    name: "review submit",
    args: "RUN FILE…",
    summary: "Validate answers to jobs, and keep the valid ones",
    details: "Each FILE holds one answer. Name it JOB_ID.json, so that even an unreadable one counts against its " +
      "job. If any is rejected, the others are still kept, and the exit code is 1.",
    flags: { room },
    example: "annals review submit ./run ./answers/*.json",
  },
  {
    name: "review confirm",
    args: "RUN FILE",
    summary: "Record a person's decisions at a gate",
    details: "FILE is what a page in RUN/gates saved, or the JSON form beside that page, filled in.",
    flags: { by: { value: "NAME", help: "Who decided (required)" }, room },
    example: 'annals review confirm ./run gate-1-decisions.json --by "Your Name"',
  },
  {
    name: "review plan",
    args: "RUN [FRAMEWORK]",
    summary: "Freeze a review plan, and show what it costs and what it reuses",
    details: 'FRAMEWORK is a JSON file, or "commercial-diligence" for the built-in one. Without it, the last ' +
      "plan is made again for the room as it is now. Nothing is sent. A targeted or full tier needs a framework that has passed Gate 2.",
    flags: {
      tier: { value: "TIER", choices: ["sample", "targeted", "full"], help: "How much to review (default: sample)" },
      client: { value: "NAME", help: "The party that you act for (default: the last plan's)" },
      "as-of": { value: "DATE", help: "Say what is in force on this day (default: the last plan's, or today)" },
      size: { value: "N", help: "The number of units in a sample (default: 5)" },
      unit: { value: "UNIT", repeat: true, help: "Review this unit: its id, or a file's path within the room" },
      lens: { value: "ID", repeat: true, help: "In a targeted tier, use this lens" },
      "max-chars": { value: "N", help: "Split a unit with more text than this (default: 300000)" },
      room,
    },
    example: "annals review plan ./run commercial-diligence --tier sample",
  },
  {
    name: "review status",
    args: "RUN",
    summary: "Show where a run stands, and what it needs next",
    example: "annals review status ./run",
  },
  {
    name: "review report",
    args: "RUN",
    summary: "Write the report, as an HTML page, a workbook and CSV, in RUN/report",
    flags: { room },
    example: "annals review report ./run",
  },
  {
    name: "review verify",
    args: "RUN",
    summary: "Check every hash, receipt and count again, from the source files",
    flags: { room },
    example: "annals review verify ./run",
  },
  {
    name: "review contracts",
    args: "DIR",
    summary: "Write out the prompts, the schemas, the built-in framework and the procedure",
    example: "annals review contracts ./kit",
  },
  {
    name: "review demo",
    args: "DIR",
    summary: "Take a fictional room through every gate to a sealed report",
    details: "It needs no model: it replays a model's recorded answers through the normal validation.",
    example: "annals review demo ./review-demo",
  },
];
