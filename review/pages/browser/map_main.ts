/// <reference lib="dom" />

import type { MapData } from "../page_data.ts";
import { pageData } from "./dom.ts";
import { Drafts } from "./drafts.ts";
import { entriesOf } from "./entries.ts";
import { enableFilters } from "./filters.ts";
import { enablePicker } from "./picker.ts";
import { enableSaving } from "./save.ts";
import { Tree } from "./tree.ts";

const data = pageData<MapData>();
const drafts = new Drafts(data);
const entries = entriesOf(drafts);
const tree = new Tree(data, drafts);
enableFilters();
enablePicker(tree);
enableSaving(data, { drafts, entries, tree });
