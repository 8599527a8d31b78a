/** The one mapping from a history to PROV. Each syntax only spells out the nodes that this makes. */

import { formatInstant, instantUs } from "../format/time.ts";
import type { Occurrence, ShownEdition, ShownVersion, Stay } from "./disclosure.ts";
import type { ClaimedStay, Excerpt, ShownExpiry } from "./excerpt.ts";
import type { Iris } from "./iris.ts";
import { KINDS, type Term } from "./vocabulary.ts";

/** The object of a statement. A whole node stands for its IRI, and is described there and nowhere else. */
export type Value = string | number | boolean | { time: string } | { term: Term } | { iri: string } | Node;

/** A subject, and statements about it. One with no types adds to a node that has been given already. */
export interface Node {
  iri: string;
  /** The PROV class comes first. */
  types: Term[];
  facts: [Term, Value][];
}

/** A graph in its two halves. Each can be gone through any number of times, and makes its nodes as it goes. */
export interface Graph {
  base: string;
  /** Activities and agents. */
  activities(): Iterable<Node>;
  entities(): Iterable<Node>;
}

/** The graph of an excerpt. */
export function graphOf(excerpt: Excerpt, iris: Iris): Graph {
  return {
    base: iris.base,
    activities: () => new Activities(iris).of(excerpt),
    entities: () => new Entities(iris, excerpt).all(),
  };
}

/** Adds `key` to a set, and tells whether it is new there. */
function isNew<T>(seen: Set<T>, key: T): boolean {
  return seen.size < seen.add(key).size;
}

class Activities {
  #seen = new Set<string>();

  constructor(readonly iris: Iris) {}

  *of({ steps, expiries }: Excerpt): Generator<Node> {
    for (const step of steps) yield* this.#commit(step);
    for (const expiry of expiries) {
      const activity: Node = {
        iri: this.iris.expiry(expiry.plan),
        types: ["prov:Activity", "stc:Expiry"],
        facts: [["stc:expiredAt", { time: formatInstant(expiry.atUs) }], ["stc:expiredRoots", expiry.roots]],
      };
      yield* this.#attribute(activity, expiry);
      yield activity;
    }
  }

  *#commit(step: ShownVersion): Generator<Node> {
    const subclass = KINDS.get(step.kind)?.term;
    const activity: Node = {
      iri: this.iris.activity(step),
      types: subclass ? ["prov:Activity", subclass] : ["prov:Activity"],
      facts: [["stc:kind", step.kind]],
    };
    yield* this.#attribute(activity, step);
    const writer = this.iris.producer(step.producer);
    if (isNew(this.#seen, writer)) {
      const label = `${step.producer.name} ${step.producer.version}`;
      yield { iri: writer, types: ["prov:Agent", "prov:SoftwareAgent"], facts: [["rdfs:label", label]] };
    }
    associate(activity, { agent: writer, role: "writer" });
    yield activity;
    if (step.actor !== null) yield this.#delegation(activity, { writer, actor: this.iris.actor(step.actor) });
  }

  /** Adds the reason and the actor to an activity, and yields the actor the first time. */
  *#attribute(activity: Node, { actor, reason, isReasonWithheld }: ShownVersion | ShownExpiry): Generator<Node> {
    if (reason !== null) activity.facts.push(["stc:reason", reason]);
    if (isReasonWithheld) activity.facts.push(["stc:reasonWithheld", true]);
    if (actor === null) return;
    const agent = this.iris.actor(actor);
    if (isNew(this.#seen, agent)) yield { iri: agent, types: ["prov:Agent"], facts: [["rdfs:label", actor]] };
    associate(activity, { agent, role: "actor" });
  }

  #delegation(activity: Node, { writer, actor }: { writer: string; actor: string }): Node {
    const facts: Node["facts"] = [["prov:qualifiedDelegation", {
      iri: `${activity.iri}/delegation`,
      types: ["prov:Delegation"],
      facts: [["prov:agent", { iri: actor }], ["prov:hadActivity", { iri: activity.iri }]],
    }]];
    if (isNew(this.#seen, `${writer} ${actor}`)) facts.unshift(["prov:actedOnBehalfOf", { iri: actor }]);
    return { iri: writer, types: [], facts };
  }
}

function associate(activity: Node, { agent, role }: { agent: string; role: "actor" | "writer" }): void {
  activity.facts.push(["prov:wasAssociatedWith", { iri: agent }], ["prov:qualifiedAssociation", {
    iri: `${activity.iri}/association/${role}`,
    types: ["prov:Association"],
    facts: [["prov:agent", { iri: agent }], ["prov:hadRole", { term: `stc:${role}` }]],
  }]);
}

class Entities {
  #selected: Set<ShownVersion>;
  #hashes = new Set<string>();
  #editions = new Map<string, Set<ShownEdition>>();

  constructor(readonly iris: Iris, readonly excerpt: Excerpt) {
    this.#selected = new Set(excerpt.steps);
  }

  *all(): Generator<Node> {
    for (const step of this.#selected) yield* this.#madeBy(step);
    for (const [productId, editions] of this.#editions) yield this.#product(productId, editions);
  }

  *#madeBy(step: ShownVersion): Generator<Node> {
    yield this.#version(step);
    for (const leaf of step.leaves) {
      this.#editionsOf(leaf.productId);
      const bytes = leaf.sha256 && this.iris.bytes(leaf.sha256);
      yield this.#leaf(leaf, { step, bytes });
      if (bytes && isNew(this.#hashes, leaf.sha256)) yield { iri: bytes, types: ["prov:Entity"], facts: [] };
    }
    for (const { edition, from, to } of step.moves) {
      if (isNew(this.#editionsOf(edition.productId), edition)) {
        yield this.#edition(edition);
        const claimed = this.excerpt.claims.get(edition);
        if (claimed) yield this.#claimed(edition, claimed);
      }
      if (from && !this.#selected.has(from.entered)) yield this.#interval(from);
      if (to) yield this.#interval(to);
    }
  }

  #editionsOf(productId: string): Set<ShownEdition> {
    return this.#editions.get(productId) ?? this.#editions.set(productId, new Set()).get(productId)!;
  }

  #generation(step: ShownVersion): Node["facts"] {
    return [["prov:wasGeneratedBy", { iri: this.iris.activity(step) }], ["prov:generatedAtTime", { time: step.at }]];
  }

  #version(step: ShownVersion): Node {
    const facts: Node["facts"] = [["stc:restoreEpoch", step.restore_epoch], ["stc:seq", step.seq]];
    if (step.checkpoint) facts.push(["stc:checkpoint", true]);
    if (step.lost) facts.push(["stc:lost", true]);
    if (step.embargo !== null) facts.push(["stc:embargo", step.embargo]);
    facts.push(...this.#generation(step));
    if (step.builtFrom) facts.push(["prov:wasRevisionOf", { iri: this.iris.version(step.builtFrom) }]);
    for (const { productId } of step.leaves) facts.push(["prov:hadMember", { iri: this.iris.leaf(productId, step) }]);
    return { iri: this.iris.version(step), types: ["prov:Entity", "prov:Collection", "stc:Version"], facts };
  }

  #leaf({ productId, replaces }: Occurrence, { step, bytes }: { step: ShownVersion; bytes: string | null }): Node {
    const facts = step.isLateStart ? [] : this.#generation(step);
    if (replaces) facts.push(["prov:wasRevisionOf", { iri: this.iris.leaf(productId, replaces) }]);
    if (bytes) facts.push(["prov:specializationOf", { iri: bytes }]);
    return { iri: this.iris.leaf(productId, step), types: ["prov:Entity", "stc:LeafOccurrence"], facts };
  }

  #edition({ productId, id, previous, manifestSha256, schemaVersion, description }: ShownEdition): Node {
    const facts: Node["facts"] = [
      ["dcterms:identifier", id],
      ["prov:specializationOf", { iri: this.iris.product(productId) }],
    ];
    if (description !== null) facts.push(["dcterms:description", description]);
    if (schemaVersion !== null) facts.push(["stc:schemaVersion", schemaVersion]);
    if (manifestSha256 !== null) facts.push(["stc:manifest", { iri: this.iris.bytes(manifestSha256) }]);
    if (previous !== null) {
      const before = { iri: this.iris.edition(productId, previous) };
      facts.push(["prov:wasRevisionOf", before], ["dcat:previousVersion", before]);
    }
    return { iri: this.iris.edition(productId, id), types: ["prov:Entity", "stc:Edition"], facts };
  }

  #interval({ edition, state, releaseAt, entered, isInherited, left }: Stay): Node {
    const facts: Node["facts"] = [
      ["stc:state", state],
      ["prov:specializationOf", { iri: this.iris.edition(edition.productId, edition.id) }],
    ];
    if (releaseAt !== null) facts.push(["stc:releaseAt", { time: formatInstant(instantUs(releaseAt)) }]);
    if (!isInherited) facts.push(...this.#generation(entered));
    if (left && this.#selected.has(left)) {
      facts.push(
        ["prov:wasInvalidatedBy", { iri: this.iris.activity(left) }],
        ["prov:invalidatedAtTime", { time: left.at }],
      );
    }
    return { iri: this.iris.state(edition, entered), types: ["prov:Entity", "stc:StateInterval"], facts };
  }

  /** It has no time of generation, since PROV's times are kept for what annals recorded. */
  #claimed({ productId, id }: ShownEdition, { from, until, claim }: ClaimedStay): Node {
    const facts: Node["facts"] = [
      ["prov:specializationOf", { iri: this.iris.edition(productId, id) }],
      ["stc:claimedFrom", { time: from }],
      ["stc:claimSource", claim.source],
    ];
    if (until !== null) facts.push(["stc:claimedUntil", { time: until }]);
    if (claim.commit) facts.push(["stc:commit", claim.commit]);
    return { iri: this.iris.claim(productId, id), types: ["prov:Entity", "stc:ClaimedInterval"], facts };
  }

  #product(productId: string, editions: Set<ShownEdition>): Node {
    const facts: Node["facts"] = [["dcterms:identifier", productId]];
    for (const { id } of editions) facts.push(["dcat:hasVersion", { iri: this.iris.edition(productId, id) }]);
    return { iri: this.iris.product(productId), types: ["prov:Entity", "dcat:Dataset"], facts };
  }
}
