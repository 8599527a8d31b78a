/** What a descriptor says about its package in words. */

import type { Part } from "./part.ts";

/** It is the publisher's text, so a page must escape it. Every `url` starts with http:// or https://. */
export interface PackageWords {
  name?: string;
  title?: string;
  /** Markdown. */
  description?: string;
  version?: string;
  homepage?: string;
  /** With no prefix, as in `10.5281/zenodo.1`. */
  doi?: string;
  keywords: string[];
  licenses: License[];
  contributors: Contributor[];
  sources: { title?: string; url?: string }[];
}

/** A licence. */
export interface License {
  /** An identifier, such as `CC-BY-4.0`. */
  name?: string;
  title?: string;
  url?: string;
}

/** A person or a body. */
export interface Contributor {
  name: string;
  roles: string[];
  organization?: string;
  email?: string;
  url?: string;
}

const DOI = /^(?:doi:\s*|https?:\/\/(?:dx\.)?doi\.org\/)?(10\.\d{4,9}\/\S+)$/i;

/** The words of a whole descriptor. */
export function wordsOf(root: Part): PackageWords {
  const doiIn = (key: string): string | undefined => DOI.exec(root.at(key).text()?.trim() ?? "")?.[1];
  return {
    name: root.at("name").text(),
    title: root.at("title").text(),
    description: root.at("description").text(),
    version: root.at("version").text(),
    homepage: urlOf(root.at("homepage")),
    doi: doiIn("doi") ?? doiIn("id"),
    keywords: root.at("keywords").items().flatMap((keyword) => keyword.text() ?? []),
    licenses: root.at("licenses").items().flatMap((license) => licenseOf(license) ?? []),
    contributors: root.at("contributors").items().flatMap((contributor) => contributorOf(contributor) ?? []),
    sources: root.at("sources").items().map((source) => (
      { title: source.at("title").text(), url: urlOf(source.at("path")) }
    )),
  };
}

function urlOf(part: Part): string | undefined {
  const text = part.text()?.trim();
  return text && /^https?:\/\/\S+$/i.test(text) ? text : undefined;
}

function licenseOf(part: Part): License | undefined {
  const [name, path] = [part.at("name").text(), part.at("path")];
  if (name === undefined && path.isAbsent) return part.fault('needs a "name" or a "path"');
  return { name, title: part.at("title").text(), url: urlOf(path) };
}

function contributorOf(part: Part): Contributor | undefined {
  const organization = part.at("organization").text();
  const fullName = [part.at("givenName").text(), part.at("familyName").text()].filter(Boolean).join(" ");
  const name = part.at("title").text() || fullName || part.at("name").text() || organization;
  const roles = part.at("roles").texts() ?? part.at("role").texts() ?? [];
  return name ? { name, roles, organization, email: part.at("email").text(), url: urlOf(part.at("path")) } : undefined;
}
