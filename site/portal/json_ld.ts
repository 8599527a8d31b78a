/** What search engines read: each page in schema.org's terms. */

import { sizeText } from "../../lib/base/counted.ts";
import { authorsOf } from "./citations.ts";
import type { Edition, Portal, Product, ProductLine } from "./model.ts";
import { editionPagePath, FRONT_PATH, linkFrom, productPagePath, urlOf } from "./paths.ts";
import {
  descriptionOf,
  editionTitle,
  licenceName,
  licencesOf,
  mediaTypeOf,
  plainText,
  publisherOf,
  siteTitle,
  titleOf,
} from "./words.ts";

const CONTEXT = { "@context": "https://schema.org/" };
const DOWNLOADS_LISTED = 50;
const PRODUCTS_LISTED = 50;

/** With no address for the site, a link is relative to the page, as JSON-LD allows. */
const addressOf = (portal: Portal, page: string, path: string): string => urlOf(portal, path) ?? linkFrom(page, path);
const unlessEmpty = <T>(items: T[]): T[] | undefined => items.length > 0 ? items : undefined;

function organizationOf(portal: Portal): object | undefined {
  const name = publisherOf(portal);
  return name ? { "@type": "Organization", name, url: portal.url ?? undefined } : undefined;
}

function datasetOf(portal: Portal, edition: Edition, page: string): object {
  const { words, files } = edition;
  const at = (path: string): string => addressOf(portal, page, path);
  const licences = licencesOf(portal, edition)
    .map((licence) => licence.url ?? { "@type": "CreativeWork", name: licenceName(licence) });
  const creators = authorsOf(portal, edition).map((name) => {
    const { organization } = words?.contributors.find((one) => one.name === name) ?? {};
    // A descriptor does not say who is a person, but only a person belongs to another body.
    return { "@type": organization && organization !== name ? "Person" : "Organization", name };
  });
  const downloads = files.slice(0, DOWNLOADS_LISTED).flatMap(({ name, path, sizeBytes, sha256 }) =>
    path === null ? [] : {
      "@type": "DataDownload",
      name,
      contentUrl: at(path),
      encodingFormat: mediaTypeOf(name),
      contentSize: sizeText(sizeBytes),
      sha256,
    }
  );
  return {
    ...CONTEXT,
    "@type": "Dataset",
    "@id": at(page),
    url: at(page),
    name: titleOf(edition),
    description: descriptionOf(portal, edition),
    version: editionTitle(edition),
    keywords: unlessEmpty(words?.keywords ?? []),
    license: licences.length === 1 ? licences[0] : unlessEmpty(licences),
    creator: unlessEmpty(creators),
    publisher: organizationOf(portal),
    isBasedOn: unlessEmpty((words?.sources ?? []).flatMap(({ url }) => url ?? [])),
    isAccessibleForFree: true,
    creativeWorkStatus: { live: "Published", superseded: "Superseded", withdrawn: "Withdrawn" }[edition.state],
    includedInDataCatalog: { "@type": "DataCatalog", name: siteTitle(portal), url: at(FRONT_PATH) },
    distribution: unlessEmpty(downloads),
  };
}

export function productJsonLd(portal: Portal, { id, current, editions, tables }: Product): object {
  const variables = tables.flatMap(({ columns, key }) => columns.filter(({ name }) => !key.includes(name)))
    .filter(({ type }) => type === "number" || type === "integer");
  return {
    ...datasetOf(portal, current, productPagePath(id)),
    ...current.state !== "live" && { distribution: undefined },
    identifier: current.words?.doi ? `https://doi.org/${current.words.doi}` : id,
    datePublished: editions[0]?.live[0]?.from,
    dateModified: current.live.at(-1)?.from,
    variableMeasured: unlessEmpty(
      [...new Map(variables.map((column) => [column.name, column])).values()].slice(0, 100).map((column) => ({
        "@type": "PropertyValue",
        name: column.title || column.name,
        description: column.description ? plainText(column.description) : undefined,
        unitText: column.unit,
      })),
    ),
  };
}

export function editionJsonLd(portal: Portal, edition: Edition): object {
  const page = editionPagePath(edition.productId, edition.id);
  return {
    ...datasetOf(portal, edition, page),
    name: `${titleOf(edition)}, edition ${editionTitle(edition)}`,
    identifier: edition.id,
    datePublished: edition.live[0]?.from,
    isPartOf: addressOf(portal, page, productPagePath(edition.productId)),
  };
}

/** The front page names its first products. The sitemap leads to the rest. */
export function frontJsonLd(portal: Portal, products: ProductLine[]): object {
  return {
    ...CONTEXT,
    "@type": "DataCatalog",
    name: siteTitle(portal),
    url: addressOf(portal, FRONT_PATH, FRONT_PATH),
    description: plainText(portal.description ?? "") || undefined,
    publisher: organizationOf(portal),
    dataset: products.slice(0, PRODUCTS_LISTED).map(({ id, title, line }) => ({
      "@type": "Dataset",
      "@id": addressOf(portal, FRONT_PATH, productPagePath(id)),
      url: addressOf(portal, FRONT_PATH, productPagePath(id)),
      name: title,
      description: line.length >= 50 ? line : `The data set “${title}”, with every edition that was published. ${line}`,
    })),
  };
}
