import { serveTask } from "../store/tasks.ts";
import { recordsOfSpan } from "./root_records.ts";

serveTask(recordsOfSpan);
