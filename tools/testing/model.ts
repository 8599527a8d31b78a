/** What a catalog should hold, worked out with no code of the library's. It keeps every version whole. */

/** An edition, as one version has it. Times are in microseconds. */
export interface Held {
  product: string;
  id: string;
  state: string;
  previous: string | null;
  releaseAt: number | null;
  /** When it took its state. */
  since: number;
  /** Its turn among all editions that gave way to another, if that is why it is superseded. */
  replacedAt: number | null;
  /** From when it is said to have been live, if it was imported. No two editions have the same. */
  claimUs?: number;
}

/** One version. */
export interface State {
  epoch: number;
  seq: number;
  atUs: number;
  embargo: boolean;
  editions: Held[];
  /** When it counts as made, if a restore was told that its own time is wrong. */
  redatedUs?: number;
  /** The hash of its root, once that is stored. */
  sha256?: string;
}

/** What has ever been true of an edition, in any version. */
export interface Facts {
  product: string;
  order: number;
  sealedUnderEmbargo: boolean;
  sealedUs: number;
  sealedFor: number | null;
  wasLive: boolean;
  /** Whether the last thing that an operator did with it was to take it back. */
  isTakenBack: boolean;
  isExpunged?: boolean;
  /** Its last entry in a leaf. */
  last: Held;
}

/** When a version counts as made. */
export const dateOf = (state: State): number => state.redatedUs ?? state.atUs;

/** A product's editions in some states. */
export const having = (state: State, product: string, ...states: string[]): Held[] =>
  state.editions.filter((e) => e.product === product && states.includes(e.state));

/** A product's embargoed editions that have a release time, earliest first. */
export const queueOf = (state: State, product: string): Held[] =>
  having(state, product, "embargoed").filter((e) => e.releaseAt !== null).sort((a, b) => a.releaseAt! - b.releaseAt!);

let turns = 0;

/** Moves an edition of `state`. One that goes live supersedes the live one. */
export function move(state: State, edition: Held, to: string): State {
  for (const live of to === "live" ? having(state, edition.product, "live") : []) {
    move(state, live, "superseded");
    live.replacedAt = ++turns;
  }
  Object.assign(edition, { state: to, since: state.atUs, releaseAt: null, replacedAt: null });
  return state;
}

/** The version after `state`, with nothing changed yet. */
export const after = (state: State, nowUs: number): State => ({
  ...structuredClone(state),
  seq: state.seq + 1,
  redatedUs: undefined,
  atUs: Math.max(nowUs, state.atUs + 1000),
});

/** A history. */
export class Model {
  facts: Map<string, Facts> = new Map();

  constructor(public chain: State[]) {}

  get head(): State {
    return this.chain.at(-1)!;
  }

  copy(): Model {
    return Object.assign(new Model([...this.chain]), { facts: structuredClone(this.facts) });
  }

  /** Whether this history has all of `other`'s versions. */
  extends(other: Model): boolean {
    return this.chain[other.chain.length - 1]?.sha256 === other.head.sha256;
  }

  /** Each moment from which a product had another edition, or none, by the claims that stand and by the chain. */
  turnsOf(product: string): { atUs: number; id: string | undefined }[] {
    const claims = this.head.editions.filter((e) => e.product === product && e.claimUs !== undefined).map((e) => {
      const importedUs = dateOf(this.chain.find(({ editions }) => editions.some(({ id }) => id === e.id))!);
      return { id: e.id, claimUs: e.claimUs!, atUs: Math.min(e.claimUs!, importedUs) };
    }).sort((a, b) => a.claimUs - b.claimUs);
    const recorded: { atUs: number; id: string | undefined }[] = [];
    for (const [i, state] of this.chain.entries()) {
      const before = this.chain[i - 1];
      const id = having(state, product, "live")[0]?.id;
      if (id === (before && having(before, product, "live")[0]?.id)) continue;
      const claim = before?.editions.some((e) => e.id === id) ? undefined : claims.find((one) => one.id === id);
      if (!claim || recorded.some(({ atUs }) => atUs >= claim.atUs)) recorded.push({ atUs: dateOf(state), id });
    }
    return [...claims, ...recorded].sort((a, b) => a.atUs - b.atUs);
  }

  /** The edition that a rollback of `state`, which is the head, brings back. */
  earlierOf(state: State, product: string): Held | undefined {
    const superseded = having(state, product, "superseded");
    if (superseded.every(({ claimUs }) => claimUs === undefined)) {
      return superseded.filter((e) => e.replacedAt !== null).sort((a, b) => b.replacedAt! - a.replacedAt!)[0];
    }
    return this.turnsOf(product).flatMap(({ id }) => superseded.filter((e) => e.id === id)).at(-1);
  }

  /** Whether releasing `edition` would not put it over a later one. */
  isInOrder(state: State, edition: Held): boolean {
    const [live] = having(state, edition.product, "live");
    if (!live || live.id === edition.previous) return true;
    const [mine, theirs] = [this.facts.get(edition.id)!, this.facts.get(live.id)!];
    if (live.claimUs !== undefined) return (edition.releaseAt ?? mine.sealedUs) > live.claimUs;
    const byTime = edition.releaseAt && theirs.sealedFor && edition.releaseAt - theirs.sealedFor;
    return (byTime || mine.order - theirs.order) > 0;
  }

  /** Adds a version that `command` made. */
  add(state: State, command: string): void {
    const before = new Map(this.head.editions.map((e) => [e.id, e.state]));
    for (const edition of state.editions) {
      const facts = this.facts.get(edition.id) ?? {
        product: edition.product,
        order: this.facts.size,
        sealedUnderEmbargo: state.embargo,
        sealedUs: state.atUs,
        sealedFor: edition.releaseAt,
        wasLive: false,
        isTakenBack: false,
        last: edition,
      };
      this.facts.set(edition.id, facts);
      facts.wasLive ||= edition.state === "live" || edition.claimUs !== undefined;
      if (edition.state !== "retired") facts.last = edition;
      if (command !== "restore" && edition.state !== "retired" && edition.state !== before.get(edition.id)) {
        const isHeld = edition.state === "embargoed" && command === "correct" && edition.releaseAt === null;
        facts.isTakenBack = edition.state === "withdrawn" || (isHeld && (facts.wasLive || facts.sealedFor !== null));
      }
      before.delete(edition.id);
    }
    for (const id of command === "correct" ? before.keys() : []) this.facts.get(id)!.isTakenBack = true;
    this.chain.push(state);
  }
}
