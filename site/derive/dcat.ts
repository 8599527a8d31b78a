/** `catalog.ttl`: the site as DCAT 3, with all that DCAT-AP makes mandatory. */

import { quoted } from "../../lib/export/rdf.ts";
import type { DataFile, Edition, Portal } from "../portal/model.ts";
import { editionPagePath, encodePath, FRONT_PATH, productPagePath } from "../portal/paths.ts";
import {
  descriptionOf,
  editionTitle,
  licencesOf,
  mediaTypeOf,
  plainText,
  publisherOf,
  siteTitle,
  titleOf,
} from "../portal/words.ts";

/** A data set lists this many files. Its page leads to the others. */
const MAX_DISTRIBUTIONS = 50;

const PREFIXES = Object.entries({
  dcat: "http://www.w3.org/ns/dcat#",
  dct: "http://purl.org/dc/terms/",
  foaf: "http://xmlns.com/foaf/0.1/",
  spdx: "http://spdx.org/rdf/terms#",
  vcard: "http://www.w3.org/2006/vcard/ns#",
  xsd: "http://www.w3.org/2001/XMLSchema#",
}).map(([prefix, iri]) => `@prefix ${prefix}: <${iri}> .\n`).join("");

/** A property and its value. One with no value is left out. */
type Statement = [property: string, value: string | null | undefined | false];

const stated = (statements: Statement[]): string[] =>
  statements.flatMap(([property, value]) => value ? `${property} ${value}` : []);
const about = (subject: string, statements: Statement[]): string =>
  `\n${subject} ${stated(statements).join(" ;\n  ")} .\n`;
const blank = (statements: Statement[]): string => `[ ${stated(statements).join(" ; ")} ]`;
const dateTime = (at: string | undefined): string | undefined => at && `"${at}"^^xsd:dateTime`;

/** Any URL, with the characters that would end it encoded. */
const iri = (url: string): string => `<${url.toWellFormed().replace(/[\p{Cc} <>"{}|^`\\]/gu, encodeURIComponent)}>`;

/** With no address it is relative, and a reader resolves it against the file's own. */
const siteIri = ({ url }: Portal, path: string, fragment = ""): string =>
  iri((url ?? "") + encodePath(path) + fragment);
const datasetIri = (portal: Portal, id: string): string => siteIri(portal, productPagePath(id), "#dataset");
const publisherIri = (portal: Portal): string => siteIri(portal, FRONT_PATH, "#publisher");

/** What the catalogue says of one product. A product with no live edition has no distribution. */
export function datasetTurtle(portal: Portal, current: Edition, firstLive: string | undefined): string {
  const { productId, words } = current;
  const [title, isLive] = [titleOf(current), current.state === "live"];
  const page = siteIri(portal, productPagePath(productId));
  const licence = licencesOf(portal, current)[0];
  const licenceNode = licence &&
    (licence.url
      ? iri(licence.url)
      : blank([["a", "dct:LicenseDocument"], ["dct:title", quoted(licence.title ?? licence.name ?? "")]]));
  const files = isLive ? current.files.filter(({ path }) => path !== null).slice(0, MAX_DISTRIBUTIONS) : [];
  const distributionIri = ({ name }: DataFile): string =>
    siteIri(portal, editionPagePath(productId, current.id), `#${encodePath(name)}`);
  const distributions = files.map((file) => {
    const [url, mediaType] = [siteIri(portal, file.path ?? ""), mediaTypeOf(file.name)];
    return about(distributionIri(file), [
      ["a", "dcat:Distribution"],
      ["dct:title", quoted(file.title ?? file.name)],
      ["dcat:accessURL", page],
      ["dcat:downloadURL", url],
      ["dcat:byteSize", `"${file.sizeBytes}"^^xsd:nonNegativeInteger`],
      ["dcat:mediaType", iri(`https://www.iana.org/assignments/media-types/${mediaType}`)],
      ["dct:license", licenceNode],
      [
        "spdx:checksum",
        blank([
          ["a", "spdx:Checksum"],
          ["spdx:algorithm", "spdx:checksumAlgorithm_sha256"],
          ["spdx:checksumValue", `"${file.sha256}"^^xsd:hexBinary`],
        ]),
      ],
    ]);
  });
  return about(datasetIri(portal, productId), [
    ["a", "dcat:Dataset"],
    ["dct:identifier", quoted(words?.doi ? `https://doi.org/${words.doi}` : productId)],
    ["dct:title", quoted(title)],
    ["dct:description", quoted(descriptionOf(portal, current))],
    ["dcat:keyword", words?.keywords.map(quoted).join(", ")],
    ["dct:publisher", publisherIri(portal)],
    ["dcat:contactPoint", portal.contact && siteIri(portal, FRONT_PATH, "#contact")],
    ["dcat:landingPage", page],
    ["dct:issued", dateTime(firstLive)],
    ["dct:modified", dateTime(current.live.at(-1)?.from)],
    ["dcat:version", isLive && quoted(editionTitle(current))],
    ["dcat:distribution", files.map(distributionIri).join(", ")],
  ]) + distributions.join("");
}

/** The start of the file. What {@link datasetTurtle} gives for each product follows it. */
export function catalogTurtle(portal: Portal, productIds: string[], modified?: string): string {
  const publisher = publisherOf(portal) ?? (portal.url ? new URL(portal.url).host : "Unnamed publisher");
  const title = siteTitle(portal);
  const catalog = about(siteIri(portal, FRONT_PATH, "#catalog"), [
    ["a", "dcat:Catalog"],
    ["dct:title", quoted(title)],
    ["dct:description", quoted(plainText(portal.description ?? "") || title)],
    ["dct:publisher", publisherIri(portal)],
    ["foaf:homepage", siteIri(portal, FRONT_PATH)],
    ["dct:modified", dateTime(modified)],
    ["dcat:dataset", productIds.map((id) => datasetIri(portal, id)).join(",\n    ")],
  ]);
  const agent = about(publisherIri(portal), [["a", "foaf:Agent"], ["foaf:name", quoted(publisher)]]);
  return PREFIXES + catalog + agent + contactTurtle(portal, publisher);
}

function contactTurtle(portal: Portal, publisher: string): string {
  const { contact } = portal;
  if (!contact) return "";
  const [isUrl, isEmail] = [/^https?:\/\/\S+$/i.test(contact), /^[^\s@:]+@[^\s@]+$/.test(contact)];
  return about(siteIri(portal, FRONT_PATH, "#contact"), [
    ["a", "vcard:Kind, vcard:Organization"],
    ["vcard:fn", quoted(publisher)],
    isUrl
      ? ["vcard:hasURL", iri(contact)]
      : isEmail
      ? ["vcard:hasEmail", iri(`mailto:${contact}`)]
      : ["vcard:note", quoted(contact)],
  ]);
}
