/** Runs a generator on another thread. Its input and what it yields must be plain data. */

import { present } from "./assert.ts";
import { AnnalsError, type Failure } from "./errors.ts";

/** A thread that yields batches of about a megabyte waits once this many are unread, which bounds memory. */
const MAX_UNREAD = 32;

type Reply<O> = { item: O } | { done: true } | { failure: Failure | null; message: string };

/** A worker that calls {@link serveThread}, with its input. */
export class Thread<O> {
  #worker: Worker;
  #replies: Reply<O>[] = [];
  #wake: () => void = () => {};

  constructor(module: URL, input: unknown) {
    const receive = (reply: Reply<O>): void => {
      this.#replies.push(reply);
      this.#wake();
    };
    this.#worker = new Worker(module, { type: "module" });
    this.#worker.onmessage = (event: MessageEvent<Reply<O>>) => receive(event.data);
    this.#worker.onerror = (event: ErrorEvent) => {
      event.preventDefault();
      receive({ failure: null, message: event.message });
    };
    this.#worker.postMessage({ input });
  }

  async *results(): AsyncGenerator<O> {
    while (true) {
      if (this.#replies.length === 0) await new Promise<void>((resolve) => this.#wake = resolve);
      const reply = present(this.#replies.shift(), "a reply");
      if ("done" in reply) return;
      if ("failure" in reply) {
        throw reply.failure ? new AnnalsError(reply.failure, reply.message) : new Error(reply.message);
      }
      this.#worker.postMessage("taken");
      yield reply.item;
    }
  }

  stop(): void {
    this.#worker.terminate();
  }
}

/** The other end of a {@link Thread}: runs `work` on its input, and sends back what that yields. */
export function serveThread<I, O>(work: (input: I) => AsyncIterable<O>): void {
  const scope = self as unknown as {
    onmessage(event: MessageEvent<{ input: I } | "taken">): void;
    postMessage(reply: Reply<O>): void;
  };
  let unread = 0;
  let wake = (): void => {};
  scope.onmessage = async ({ data }) => {
    if (data === "taken") {
      unread--;
      return wake();
    }
    try {
      for await (const item of work(data.input)) {
        scope.postMessage({ item });
        if (++unread >= MAX_UNREAD) await new Promise<void>((resolve) => wake = resolve);
      }
      scope.postMessage({ done: true });
    } catch (error) {
      const failure = error instanceof AnnalsError ? error.failure : null;
      scope.postMessage({ failure, message: (error as Error).message });
    }
  };
}
