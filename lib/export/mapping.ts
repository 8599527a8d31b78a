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

/** Adds `key` to a set, and tells whether it is new there. */
function isNew<T>(seen: Set<T>, key: T): boolean {
  return seen.size < seen.add(key).size;
}

/** The graph of an excerpt, in two halves. Each can be gone through any number of times, and makes nodes as it goes. */
export class Graph {
  #selected: Set<ShownVersion>;

  constructor(readonly excerpt: Excerpt, readonly iris: Iris) {
    this.#selected = new Set(excerpt.steps);
  }

  /** Activities and agents. */
  *activities(): Generator<Node> {
    const seen = new Set<string>();
    for (const event of [...this.excerpt.steps, ...this.excerpt.expiries]) {
      const activity = "plan" in event ? this.#expiry(event) : this.#commit(event);
      if (event.reason !== null) activity.facts.push(["stc:reason", event.reason]);
      if (event.isReasonWithheld) activity.facts.push(["stc:reasonWithheld", true]);
      const actor = event.actor !== null && this.#actor(event.actor);
      const writer = "producer" in event && this.#writer(event);
      for (const [role, agent] of Object.entries({ actor, writer })) {
        if (!agent) continue;
        if (isNew(seen, agent.iri)) yield agent;
        associate(activity, { agent: agent.iri, role });
      }
      yield activity;
      if (actor && writer) yield delegation(activity, { writer: writer.iri, actor: actor.iri, seen });
    }
  }

  *entities(): Generator<Node> {
    const hashes = new Set<string>();
    const products = new Map<string, Set<ShownEdition>>();
    const editionsOf = (id: string): Set<ShownEdition> => products.get(id) ?? products.set(id, new Set()).get(id)!;
    for (const step of this.#selected) {
      yield this.#version(step);
      for (const leaf of step.leaves) {
        editionsOf(leaf.productId);
        const bytes = leaf.sha256 && this.iris.bytes(leaf.sha256);
        yield this.#leaf(leaf, { step, bytes });
        if (bytes && isNew(hashes, leaf.sha256)) yield { iri: bytes, types: ["prov:Entity"], facts: [] };
      }
      for (const { edition, from, to } of step.moves) {
        if (isNew(editionsOf(edition.productId), edition)) {
          yield this.#edition(edition);
          const claimed = this.excerpt.claims.get(edition);
          if (claimed) yield this.#claimed(edition, claimed);
        }
        if (from && !this.#selected.has(from.entered)) yield this.#interval(from);
        if (to) yield this.#interval(to);
      }
    }
    for (const [productId, editions] of products) yield this.#product(productId, editions);
  }

  #commit(step: ShownVersion): Node {
    const subclass = KINDS.get(step.kind)?.term;
    const types: Term[] = subclass ? ["prov:Activity", subclass] : ["prov:Activity"];
    return { iri: this.iris.activity(step), types, facts: [["stc:kind", step.kind]] };
  }

  #expiry({ plan, atUs, roots }: ShownExpiry): Node {
    const facts: Node["facts"] = [["stc:expiredAt", { time: formatInstant(atUs) }], ["stc:expiredRoots", roots]];
    return { iri: this.iris.expiry(plan), types: ["prov:Activity", "stc:Expiry"], facts };
  }

  #actor(name: string): Node {
    return { iri: this.iris.actor(name), types: ["prov:Agent"], facts: [["rdfs:label", name]] };
  }

  #writer({ producer }: ShownVersion): Node {
    const facts: Node["facts"] = [["rdfs:label", `${producer.name} ${producer.version}`]];
    return { iri: this.iris.producer(producer), types: ["prov:Agent", "prov:SoftwareAgent"], facts };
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

function associate(activity: Node, { agent, role }: { agent: string; role: string }): void {
  activity.facts.push(["prov:wasAssociatedWith", { iri: agent }], ["prov:qualifiedAssociation", {
    iri: `${activity.iri}/association/${role}`,
    types: ["prov:Association"],
    facts: [["prov:agent", { iri: agent }], ["prov:hadRole", { term: `stc:${role}` }]],
  }]);
}

function delegation(
  activity: Node,
  { writer, actor, seen }: { writer: string; actor: string; seen: Set<string> },
): Node {
  const facts: Node["facts"] = [["prov:qualifiedDelegation", {
    iri: `${activity.iri}/delegation`,
    types: ["prov:Delegation"],
    facts: [["prov:agent", { iri: actor }], ["prov:hadActivity", { iri: activity.iri }]],
  }]];
  if (isNew(seen, `${writer} ${actor}`)) facts.unshift(["prov:actedOnBehalfOf", { iri: actor }]);
  return { iri: writer, types: [], facts };
}
