import { counted } from "../../lib/base/counted.ts";
import type { AnyMetadata, DocType, Identity } from "../evidence/metadata.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import type { Edge, Relation } from "../families/edge.ts";
import { bareLink, linkKey } from "../families/link.ts";
import type { Related } from "../families/relate.ts";
import { detailsOf } from "../gates/corrections.ts";
import { decisionsAt, scanRulings } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import type { MapGate } from "../gates/map.ts";
import type { ReadResult } from "../metadata/merge.ts";
import { loadExcerptImages } from "../metadata/pages.ts";
import {
  choice,
  entry,
  field,
  gateData,
  lines,
  PRIVILEGE_TEMPLATES,
  privilegeEntry,
  saveBar,
  select,
  SET_ASIDE,
  template,
} from "./form.ts";
import { filters } from "./filters.ts";
import { absentSection, parkedSection } from "./gaps.ts";
import { gapsSection, STANDING_TEMPLATES, standingEntries, standingPart } from "./gate_1_standing.ts";
import { type Content, figures, html, list, page, section, table } from "./html.ts";
import type { Fields, MapData } from "./page_data.ts";
import { inTurn, longDate, tag, type View } from "./view.ts";

const RELATION_NAMES: Record<Relation, string> = {
  "amends": "Amends",
  "sow-under": "Is an order under",
  "schedule-of": "Is a schedule of",
  "guarantees": "Guarantees",
  "supersedes": "Supersedes",
  "terminates": "Terminates",
  "side-letter-to": "Is a side letter to",
  "duplicate-of": "Duplicates",
  "related": "Belongs with",
};

const TYPE_NAMES: Record<DocType, string> = {
  agreement: "Agreement",
  amendment: "Amendment",
  sow: "Statement of work",
  schedule: "Schedule",
  exhibit: "Exhibit",
  guaranty: "Guaranty",
  "side-letter": "Side letter",
  notice: "Notice",
  other: "Other",
};

const SOURCE_NAMES: Record<Edge["evidence_source"], string> = {
  "regex": "Matched by rule, on words found by pattern",
  "model-read": "Matched by rule, on a model's reading",
  "image-read-human-confirmed": "Matched by rule, on a scan that a person confirmed",
  "model-edge": "Suggested by a model",
  "person": "Matched by rule, on details that a person gave",
};

async function receipts(view: View, { id, evidence, status }: AnyMetadata): Promise<Content> {
  const citations = [evidence.title, evidence.dated, ...evidence.parties];
  const distinct = [...new Map(citations.map((citation) => [citation?.quote, citation])).values()];
  const quotes = await inTurn(distinct, (citation) => view.quote(id, citation));
  const how = status === "regex-banked"
    ? "Found by pattern"
    : status === "model-read"
    ? "Read by a model"
    : "From a scan";
  return quotes.some(Boolean) && html`<details><summary>${how}: see the words</summary>${quotes}</details>`;
}

const DETAILS = [
  select("doc_type", { label: "Kind", options: TYPE_NAMES }),
  field("title", "Title"),
  html`<label>Date<input type="date" name="dated" min="1800-01-01" max="2999-12-31"></label>`,
  lines("parties", "Parties, one on each line"),
];

const SCAN_OPTIONS = { confirm: "These details are right", reject: "Leave it parked" };

const TEMPLATES = [
  template("details", DETAILS),
  template("scan", [DETAILS, choice("ruling", { legend: "Your ruling", options: SCAN_OPTIONS })]),
  template(
    "lane",
    html`<label class="choice"><input type="checkbox" name="approved" value="yes" required> I approve the deferred lane</label>`,
  ),
  PRIVILEGE_TEMPLATES,
  STANDING_TEMPLATES,
];

function fieldsOf({ doc_type, title, dated, parties }: Identity): Fields {
  return { doc_type, title: oneLine(title ?? ""), dated: dated ?? "", parties: parties.map(oneLine).join("\n") };
}

/** How a document of each kind is usually linked. */
const USUAL_RELATIONS: Partial<Record<DocType, Relation>> = {
  amendment: "amends",
  sow: "sow-under",
  schedule: "schedule-of",
  exhibit: "schedule-of",
  guaranty: "guarantees",
  "side-letter": "side-letter-to",
};

/** The link that a document speaks of, or that its kind implies. Without one, a person must choose. */
function likelyRelation(record: AnyMetadata | undefined): Relation | undefined {
  return record && (record.references[0]?.relation ?? USUAL_RELATIONS[record.doc_type]);
}

async function documentCard(view: View, { id, state, isScan }: ReadResult & { isScan: boolean }): Promise<Content> {
  const record = view.record(id);
  const unread = state === "deferred" ? tag("Deferred") : tag("Parked", "unresolved");
  const kind = view.isHeld(id) ? tag("Held", "held") : record ? tag(TYPE_NAMES[record.doc_type]) : unread;
  const label = [view.name(id), view.particulars(id), view.path(id)].filter(Boolean).join(" · ");
  const details = !isScan && !view.isHeld(id) &&
    entry({
      kind: "details",
      key: id,
      about: `The details of ${view.path(id)}`,
      fields: fieldsOf(detailsOf(record)),
      button: "Correct details…",
    });
  const hold = privilegeEntry(view, { id, button: view.holds.on(id) ? "Rule on privilege…" : "Hold…" });
  return html`
    <div class="document" data-key="${id}" data-label="${label}" data-relation="${likelyRelation(record)}">
          <h4>${view.name(id)}</h4>
          <p>${kind} <span class="particulars">${view.particulars(id)}</span> ${record?.corrected_by &&
            tag(`Corrected by ${record.corrected_by}`)}</p>
          ${view.files(id)} ${view.opener(id)} ${record && await receipts(view, record)}
          ${await standingPart(view, id)}
    <div class="actions"><button class="linker">Link to…</button>${details}${standingEntries(view, id)}${hold}</div>
        </div>
  `;
}

async function edgeEvidence(view: View, { edge, isAccepted }: { edge: Edge; isAccepted: boolean }): Promise<Content> {
  const mark = edge.proposed && (isAccepted ? tag("Confirmed") : tag("Proposed", "proposed"));
  const source = html`<span class="small">${SOURCE_NAMES[edge.evidence_source]}</span>`;
  const quote = await view.quote(edge.src, edge);
  return html`<span class="evidence" data-key="${linkKey(edge)}">${mark} ${source}${quote}</span>`;
}

async function scanCard(view: View, scan: FormOf<1>["scans"][number]): Promise<Content> {
  const { run, decisions } = view.session;
  const images = await loadExcerptImages(run, scan.id);
  const { references = [] } = view.merged.imageReads.find(({ id }) => id === scan.id)?.proposal ?? {};
  const earlier = scanRulings(decisions).get(scan.id);
  const ruling = earlier ? earlier.record ? "confirm" : "reject" : "";
  const controls = [
    references.map(({ relation, title, dated }) =>
      html`<p>${RELATION_NAMES[relation]} ${title}${dated && `, dated ${longDate(dated)}`}</p>`
    ),
    entry({
      kind: "scan",
      key: scan.id,
      about: `The scan ${view.path(scan.id)}`,
      fields: { ...fieldsOf({ ...detailsOf(null), ...scan }), ruling },
    }),
  ];
  const pages = images.length > 0 ? view.images(images) : html`<p>Its pages cannot be shown. Open the file.</p>`;
  return html`<div class="card" ${!ruling && "data-open"}>${
    view.files(scan.id)
  }<div class="scan">${pages}<div>${controls}</div></div></div>`;
}

function deferredSection(view: View, { approve_deferred }: FormOf<1>): Content {
  const { deferred } = view.merged.counts;
  if (deferred === 0) return null;
  const lead = `${counted(deferred, "document")}, marked Deferred below, had no catalogue read. No title, date, ` +
    "party or link is known for them, so each is reviewed alone, without its amendments, unless you link it.";
  const lane = entry({
    kind: "lane",
    key: "deferred",
    about: "The deferred lane",
    fields: { approved: approve_deferred ? "yes" : "" },
  });
  const items = [html`<div class="notice">${lane}</div>`];
  return section("Deferred to review", { lead, items });
}

function heldSection(view: View): Content {
  const lead =
    "Open each file, and rule on it where it is marked Held below. Until you do, it and its family go to no " +
    "model and onto no page. A file that you release is then read, and this gate opens again to show it.";
  return section("May be privileged", {
    lead,
    items: table(["File", "Why"], view.holds.unruled().map((id) => [view.files(id), view.holds.why(id)])),
  });
}

function newsSection(view: View, { news, map }: MapGate): Content {
  const linksFrom = Map.groupBy(news.edges, ({ src }) => src);
  const [isNew, isAlone] = [new Set(news.documents), new Set(map.orphans)];
  const rows = view.inOrder([...new Set([...news.documents, ...linksFrom.keys()])]).map((id) => [
    view.files(id),
    [
      isNew.has(id) && html`<p>A new document.${isAlone.has(id) && " It is in no family."}</p>`,
      linksFrom.get(id)?.map(({ relation, dst }) =>
        html`<p>A new link: it ${RELATION_NAMES[relation].toLowerCase()} ${view.path(dst)}.</p>`
      ),
    ],
  ]);
  const lead = "Check these below, with the term and the gaps of each family that they join. Saving accepts them.";
  return section("New since the last confirmation", { lead, items: table(["File", "What is new"], rows) });
}

function unsettledSection(view: View, { parked }: Related): Content {
  const rows = parked.map(({ src, dst, reason }) => [view.files(src), view.files(dst), reason]);
  const lead = "These may belong together. The model that was asked gave no usable answer.";
  return section("Pairs left open", { lead, items: table(["Document", "May belong with", "Why"], rows) });
}

const PICKER = html`
  <dialog id="picker" aria-labelledby="moving">
    <h3 id="moving"></h3>
    ${select("relation", { label: "How it is linked", options: { "": "Choose…", ...RELATION_NAMES } })}
    <label>Search by title, party, date or file<input type="search" id="search"></label>
    <div id="targets" role="radiogroup" aria-label="Linked to"></div>
    <p class="error" id="objection" role="alert"></p>
    <button class="primary" id="add">Add link</button>
    <button id="cancel">Cancel</button>
  </dialog>
`;

/** Gate 1's page, on which a person confirms or regroups the families. */
export async function mapPage(
  view: View,
  { gate, related, form }: { gate: MapGate; related: Related; form: FormOf<1> },
): Promise<string> {
  const { results, counts } = view.merged;
  const byId = new Map(results.map((result) => [result.id, result]));
  const scanIds = new Set(form.scans.map(({ id }) => id));
  const cards = await inTurn(
    view.inOrder([...byId.keys()]),
    (id) => documentCard(view, { ...byId.get(id)!, isScan: scanIds.has(id) }),
  );
  const accepted = new Set(decisionsAt(view.session.decisions, 1).at(-1)?.edges.map(linkKey));
  const evidence = await inTurn(
    gate.proposed,
    (edge) => edgeEvidence(view, { edge, isAccepted: accepted.has(linkKey(edge)) }),
  );
  const scans = await inTurn(form.scans, (scan) => scanCard(view, scan));
  // Every referral is on the page, so that its script can show those that a change of links leaves unmet.
  const { needs, fragments } = related.referrals;
  const instruments = [
    ...Map.groupBy(needs.filter(({ src }) => !view.isHeld(src)), ({ instrument }) => instrument).values(),
  ];
  const data: MapData = {
    // The page states only what a person enters, so it needs none of the blank rows on standing.
    ...gateData({ ...form, signatures: [], terms: [], gaps: [] }, view.session),
    proposed: gate.proposed.map(bareLink),
    relations: RELATION_NAMES,
    needs: instruments.flat().map(({ reference: _words, instrument: _name, ...need }) => need),
    fragments,
  };
  const scansLead =
    "No script can check what a model reads or recognises in a picture. Compare the details with the pages, and " +
    "correct them. A scan stays parked until you confirm it.";
  const body = [
    gate.confirmed &&
    html`<p class="notice">Confirmed by ${gate.confirmed.confirmed_by}. You may still change anything.</p>`,
    figures([
      [counts.planned, "documents"],
      [gate.map.families.length, "families"],
      [gate.map.orphans.length, "standing alone"],
      [view.missing.length, "contracts to request"],
      [view.requests.length, "amendments to request"],
      [counts.parked, "parked"],
    ]),
    SET_ASIDE,
    filters({ gate: 1 }),
    newsSection(view, gate),
    heldSection(view),
    deferredSection(view, form),
    section("Families", { items: [html`<div id="families" class="list"></div>`] }),
    section("Links that you removed", { items: [html`<div id="removed"></div>`] }),
    section("Scans to confirm", { lead: scansLead, items: list(scans) }),
    await absentSection(view, instruments),
    await gapsSection(view),
    parkedSection(view),
    unsettledSection(view, related),
    section("Documents that stand alone", { items: [html`<div id="alone" class="list"></div>`] }),
    html`<div hidden>${cards}${evidence}</div>`,
    PICKER,
    TEMPLATES,
    saveBar(1),
  ];
  return page({
    kicker: "Document review · Gate 1",
    title: "Confirm the document families",
    intro: "Each family is reviewed as one contract. A link marked Proposed rests on a model's reading. Remove any " +
      "link that is wrong, add any that is missing, then save. Saving accepts every link, signing and term that you leave.",
    body,
    script: { name: "map.js", data },
  });
}
