/** Reads the JSON of a descriptor. What has the wrong shape is noted and passed over, so that the rest can be used. */

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A value in a descriptor, which may be absent. */
export class Part {
  /** `where` is its place, such as `resources[0].schema`. Every part of a descriptor shares `problems`. */
  constructor(readonly value: unknown, readonly where: string, readonly problems: string[]) {}

  get isAbsent(): boolean {
    return this.value === undefined || this.value === null;
  }

  /** Notes a problem. `what` follows the part's place in a sentence. */
  fault(what: string): undefined {
    const problem = `${this.where} ${what}`;
    if (this.problems.at(-1) !== problem) this.problems.push(problem);
  }

  /** A member of an object. */
  at(key: string): Part {
    const object = this.#expect(isObject, "an object");
    const value = object && Object.hasOwn(object, key) ? object[key] : undefined;
    return new Part(value, this.where ? `${this.where}.${key}` : key, this.problems);
  }

  /** The members of a list. */
  items(): Part[] {
    const list = this.#expect(Array.isArray, "a list") ?? [];
    return list.map((value, index) => new Part(value, `${this.where}[${index}]`, this.problems));
  }

  text(): string | undefined {
    return this.#expect((value) => typeof value === "string", "text");
  }

  /** Text that must be there. */
  requiredText(): string | undefined {
    return this.isAbsent ? this.fault("is missing") : this.text();
  }

  /** A list of texts. One text stands for a list of one. */
  texts(): string[] | undefined {
    if (typeof this.value === "string") return [this.value];
    return this.isAbsent ? undefined : this.items().flatMap((item) => item.requiredText() ?? []);
  }

  /** One of `choices`. */
  choice<T extends string>(choices: readonly T[]): T | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    return choices.find((one) => one === text) ??
      this.fault(`is ${JSON.stringify(text)}, and must be one of ${choices.join(", ")}`);
  }

  flag(): boolean | undefined {
    return this.#expect((value) => typeof value === "boolean", "true or false");
  }

  count(): number | undefined {
    return this.#expect((value): value is number => Number.isInteger(value) && Number(value) >= 0, "a whole number");
  }

  #expect<T>(isRight: (value: unknown) => value is T, kind: string): T | undefined {
    if (this.isAbsent) return undefined;
    return isRight(this.value) ? this.value : this.fault(`must be ${kind}`);
  }
}
