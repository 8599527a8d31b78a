import { serveTask } from "../store/tasks.ts";
import { getShare } from "./get.ts";

serveTask(getShare);
