/**
 * Notices a prompt that a server cut to fit its model's context. Ollama drops the front and LM Studio the middle, and
 * both answer as if nothing had happened. The only trace is the count of tokens that they report.
 */

import { toBytes } from "../../lib/base/bytes.ts";

/** No context is this small, so a lower count is a cache's remainder or a placeholder. */
const MIN_CREDIBLE_TOKENS = 256;
/** The smallest context in use has 2,048 tokens, and Ollama keeps half a context of a prompt that overflows it. */
const MIN_CUT_TOKENS = 1_000;
const PADDING_TOKENS = 512;
const PADDING = " the".repeat(PADDING_TOKENS);
/** A few tokenizers join words, or a word and a mark. */
const TOKENS_PER_PIECE = 0.8;
/** Prompts in one language, and of one kind, get about as many tokens for each character. */
const MIN_DENSITY_SHARE = 0.85;
/** The padding shows that there is room for this many more tokens in each measure. */
const SLACK = PADDING_TOKENS / 4;

/** How large a prompt is. Each measure can make it overflow: a Chinese letter or a digit may be a token by itself. */
interface Size {
  tokens: number;
  chars: number;
  /** Words, groups of digits and runs of marks. */
  pieces: number;
  digits: number;
  /** The bytes that its letters outside ASCII take. */
  foreignBytes: number;
  images: number;
}

/** A prompt, and what the server said of it. */
export interface Counted {
  text: string;
  images: number;
  tokens: number | undefined;
  /** Sends the prompt again with `padding` after it, and gives the count. Undefined if the server has none to give. */
  recount(padding: string): Promise<number | undefined>;
}

function sizeOf({ text, images }: Counted, tokens: number): Size {
  return {
    tokens,
    chars: text.length,
    pieces: text.match(/\p{L}+|\d{1,3}|[^\s\p{L}\d]{2,}|[,.;:]/gu)?.length ?? 0,
    digits: text.replace(/\D+/g, "").length,
    foreignBytes: toBytes(text.replace(/[A-Za-z\P{L}]+/gu, "")).length,
    images,
  };
}

/** Whether a prompt that is `known` to fit vouches for another: it is no smaller, and was counted at a like rate. */
function vouchesFor(known: Size, size: Size): boolean {
  const measures = ["tokens", "chars", "pieces", "digits", "foreignBytes"] as const;
  return measures.every((measure) => size[measure] <= known[measure] + SLACK) && size.images <= known.images &&
    size.tokens / size.chars >= known.tokens / known.chars * MIN_DENSITY_SHARE;
}

/** What one server has shown about its context. */
export class Context {
  #fitting: Size[] = [];

  /**
   * Whether the server read less than all of the prompt. A deep cut leaves fewer tokens than words. To find a slight
   * one, a prompt that no earlier one vouches for is counted again with padding: a full context does not grow.
   */
  async wasCut(counted: Counted): Promise<boolean> {
    const { tokens, recount } = counted;
    if (tokens === undefined || tokens < MIN_CREDIBLE_TOKENS) return false;
    const size = sizeOf(counted, tokens);
    if (tokens < size.pieces * TOKENS_PER_PIECE) return true;
    if (tokens < MIN_CUT_TOKENS || this.#fitting.some((known) => vouchesFor(known, size))) return false;
    const padded = await recount(PADDING);
    if (padded === undefined) return false;
    if (padded - tokens < PADDING_TOKENS / 2) return true;
    this.#fitting.push(size);
    return false;
  }
}
