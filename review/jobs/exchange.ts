/** Jobs and answers as files, for a host that dispatches them itself. */

import { Buffer } from "node:buffer";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { makeFolder, writeLocal } from "../../lib/base/local.ts";
import { contentId } from "../base/files.ts";
import { type Answers, MAX_ATTEMPTS } from "./answers.ts";
import { parseReply } from "./reply.ts";
import { pendingJob } from "./dispatch.ts";
import { type Job, JOB_KINDS, type Task } from "./job.ts";
import { jobAsText } from "./text.ts";

/** What became of one submitted answer. */
export interface Submitted {
  file: string;
  job_id: string | null;
  result: "accepted" | "already-accepted" | "rejected";
  reasons: string[];
}

/** The name of a job's file, or of one of its page images. */
const JOB_FILE = new RegExp(String.raw`^(${JOB_KINDS.join("|")})-.*-[0-9a-f]{10}\.job(\.json|\.md|-\d+\.(png|jpeg))$`);

async function writeAsText(job: Job, folder: string): Promise<string> {
  const names = job.images.map(({ media_type }, i) => `${job.job_id}.job-${i + 1}.${media_type.split("/")[1]}`);
  for (const [i, name] of names.entries()) {
    await writeLocal(join(folder, name), Buffer.from(job.images[i]!.base64, "base64"));
  }
  return jobAsText(job, names);
}

/** Makes the job files in `folder` exactly those of `tasks`, and returns their paths. Other files are left alone. */
export async function writeJobs(
  tasks: Task[],
  { answers, folder, format }: { answers: Answers; folder: string; format: "json" | "text" },
): Promise<string[]> {
  if (!existsSync(folder)) makeFolder(folder);
  for (const name of readdirSync(folder)) if (JOB_FILE.test(name)) rmSync(join(folder, name));
  const paths: string[] = [];
  for (const task of tasks) {
    const job = await pendingJob(task, answers);
    const path = join(folder, `${job.job_id}.job.${format === "json" ? "json" : "md"}`);
    await writeLocal(path, format === "json" ? JSON.stringify(job, null, 2) + "\n" : await writeAsText(job, folder));
    paths.push(path);
  }
  return paths;
}

/**
 * Validates one answer. It is for the job that its file is named after, or else for the job that it names.
 * `savedMs` is when the file was written, if it is one on a disk.
 */
export async function submitAnswer(
  { file, reply, savedMs }: { file: string; reply: string; savedMs?: number },
  { tasks, answers }: { tasks: Map<string, Task>; answers: Answers },
): Promise<Submitted> {
  const answer = parseReply(reply);
  const task = tasks.get(basename(file).split(".")[0]!) ?? tasks.get(String(answer?.job_id));
  const rejected = (...reasons: string[]): Submitted => (
    { file, job_id: task?.id ?? null, result: "rejected", reasons }
  );
  if (!task && answer && await answers.isStored(String(answer.job_id), answer)) {
    return { file, job_id: String(answer.job_id), result: "already-accepted", reasons: [] };
  }
  if (!task) return rejected(answer ? "its job_id names no current job of this run" : "it is not one JSON object");
  if (answer && "prompt" in answer && "input" in answer) return rejected("it is the job itself, not an answer");

  let outcome = await answers.outcomeOf(task);
  if (outcome.state === "accepted") {
    if (outcome.answer_id !== contentId(answer)) return rejected("the job has another answer, which stands");
    return { file, job_id: task.id, result: "already-accepted", reasons: [] };
  }
  // Handing in the same file twice is not a second attempt. Writing the same answer again is one, or it might never end.
  let rejection = outcome.rejections.find(({ reply_id }) => reply_id === contentId(reply));
  if (outcome.state === "pending" && (!rejection || await answers.isSavedAfresh(task, savedMs))) {
    outcome = await answers.receive(task, { reply, source: "submit", savedMs });
    if (outcome.state === "accepted") return { file, job_id: task.id, result: "accepted", reasons: [] };
    rejection = outcome.rejections.at(-1);
  }
  const parked = `the job is parked after ${MAX_ATTEMPTS} attempts; "review jobs --retry-parked" offers it again`;
  const reasons = rejection?.problems.map(({ message }) => message) ?? [];
  return rejected(...reasons, ...outcome.state === "parked" ? [parked] : []);
}
