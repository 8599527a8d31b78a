import { asTask } from "../content/threads.ts";
import { serveTask } from "../store/tasks.ts";
import { transferShare } from "./seal_transfer.ts";

serveTask(asTask(transferShare));
