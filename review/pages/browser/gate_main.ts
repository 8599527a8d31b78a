/// <reference lib="dom" />

import type { GateData } from "../page_data.ts";
import { pageData } from "./dom.ts";
import { Drafts } from "./drafts.ts";
import { entriesOf } from "./entries.ts";
import { enableFilters } from "./filters.ts";
import { enableSaving } from "./save.ts";

const data = pageData<GateData>();
const drafts = new Drafts(data);
const entries = entriesOf(drafts);
enableFilters();
enableSaving(data, { drafts, entries });
