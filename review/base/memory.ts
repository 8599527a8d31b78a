/** What has been worked out from a room's texts. A server hands it from one action to the next. */
export class Memory {
  #corpusId = "";
  #shelves = new Map<string, Map<string, unknown>>();

  /** Forgets everything, unless it is about the room with this id. */
  keepTo(corpusId: string): void {
    if (corpusId !== this.#corpusId) this.#shelves = new Map();
    this.#corpusId = corpusId;
  }

  /** The results of one kind, by key. A key must name all that its result depends on, besides the texts. */
  shelf<T>(kind: string): Map<string, T> {
    if (!this.#shelves.has(kind)) this.#shelves.set(kind, new Map());
    return this.#shelves.get(kind) as Map<string, T>;
  }

  /** What `work` gives, worked out once. It is kept as a clone, since a slice would keep its whole document. */
  async recall<T>(kind: string, key: string, work: () => Promise<T>): Promise<T> {
    const shelf = this.shelf<T>(kind);
    if (!shelf.has(key)) shelf.set(key, structuredClone(await work()));
    return shelf.get(key) as T;
  }
}
