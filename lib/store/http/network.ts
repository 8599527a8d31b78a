/** What stands between annals and a host: the authorities that vouch for its certificate, and a proxy. */

import { tryOrNull } from "../../base/errors.ts";
import { readLocalText } from "../../base/local.ts";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The runtime's words for a failure that another attempt would meet too, and ours. The first that fits counts. */
const LASTING: [RegExp, string][] = [
  [/CA file/i, "the file that DENO_CERT names cannot be read"],
  [
    /CaUsedAsEndEntity/,
    "the host's certificate is an authority's (CA:TRUE), which a host may not use, even if it is trusted. " +
    "Make it again with basicConstraints=CA:FALSE",
  ],
  [/not ?valid ?for ?name/i, "the host's certificate does not have this address in its subjectAltName"],
  [
    /certificate.*(expired|not ?valid ?yet)/i,
    "the host's certificate is out of date, or this machine's clock is wrong",
  ],
  [/InvalidContentType/, "the answer is not https. If the host speaks plain http, write http://"],
  [/proxy authentication/i, "the proxy wants a user name and password in its URL, or refuses those given"],
  [/net access/i, "this process may not use the network"],
];
/** The same for a failure that may pass. */
const PASSING: [RegExp, string][] = [
  [/tunnel/i, "the proxy would not connect to the host, or could not"],
  [/dns error/i, "the host's name was not found"],
  [/refused/i, "the connection was refused"],
];

/** The runtime takes its own settings from the process, so these come from there too. */
const variable = (name: string): string => tryOrNull(() => Deno.env.get(name)) ?? "";

/** The way to the hosts of one store. */
export class Network {
  #client: Deno.HttpClient | null | undefined;
  /** Why a file of certificates was of no use. That matters only if a host then turns out not to be trusted. */
  #unused = "";

  /** `caBundle` is AWS's setting for a file of certificates. */
  constructor(readonly caBundle?: string) {}

  /** What `fetch` needs to trust the named files, besides `DENO_CERT` and the public authorities. */
  optionsFor({ protocol }: URL): { client?: Deno.HttpClient } {
    if (protocol !== "https:") return {};
    if (this.#client === undefined) {
      const caCerts = [...new Set([variable("SSL_CERT_FILE"), this.caBundle])].flatMap((file) => {
        const found = file ? tryOrNull(() => readLocalText(file))?.match(CERTIFICATE) : [];
        if (!found) this.#unused += `. No PEM certificate can be read from ${file}`;
        return found ?? [];
      });
      this.#client = caCerts.length > 0 ? tryOrNull(() => Deno.createHttpClient({ caCerts })) : null;
      if (caCerts.length > 0 && !this.#client) this.#unused += ". This runtime cannot use that file: try DENO_CERT";
    }
    return this.#client ? { client: this.#client } : {};
  }

  /** Why `fetch` failed. The runtime's own errors quote the URL, so only their kind is passed on. */
  causeOf(error: unknown): { reason: string; mayPass: boolean } {
    const text = `${error} ${(error as Error).cause}`.replace(/https?:\S+/g, "");
    const doubt = "the host's certificate is not trusted. Name its authority's PEM file in SSL_CERT_FILE, or trust " +
      `this machine's authorities with DENO_TLS_CA_STORE=system${this.#unused}`;
    const lasting = LASTING.find(([words]) => words.test(text))?.[1] ?? (/certificate/i.test(text) ? doubt : null);
    const passing = PASSING.find(([words]) => words.test(text))?.[1];
    return { reason: lasting ?? passing ?? "the connection failed before the answer was complete", mayPass: !lasting };
  }
}

/** Words for the end of a message, if a request goes through a proxy. Its URL may hold a password, so it is left out. */
export function proxyNote({ protocol, hostname }: URL): string {
  const names = [`${protocol.slice(0, -1)}_proxy`, "all_proxy"].flatMap((name) => [name.toUpperCase(), name]);
  const [name, exempt] = [names.find(variable), variable("NO_PROXY") || variable("no_proxy")];
  const isExempt = exempt.split(",").map((host) => host.trim().replace(/^\./, "").toLowerCase())
    .some((host) => host === "*" || `.${hostname.replace(/[[\]]/g, "")}`.endsWith(`.${host}`));
  const unless = exempt.includes("/") ? ", unless a range in NO_PROXY covers the host" : "";
  return name && !isExempt ? ` (through the proxy that ${name} names${unless})` : "";
}
