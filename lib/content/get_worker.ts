import { serveTask } from "../store/tasks.ts";
import { getShare } from "./get.ts";
import { asTask } from "./threads.ts";

serveTask(asTask(getShare));
