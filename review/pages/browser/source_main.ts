/// <reference lib="dom" />

import { reloadWhenBehind } from "./dom.ts";

const mark = document.querySelector(".printed span") ?? document.querySelector("mark");
addEventListener("load", () => mark?.scrollIntoView({ block: "center" }));
// The file may have been held since.
reloadWhenBehind();
