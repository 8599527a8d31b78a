/** Static hosts on loopback: mocks with the habits that real ones document, and nginx. */

import { gzipSync } from "node:zlib";
import { sleep } from "../../lib/base/concurrent.ts";
import { writeFiles } from "./cli.ts";
import type { Answer, Fault } from "./proxy.ts";
import { needs } from "./tools.ts";

/** The program that {@link startNginx} needs. */
export const NGINX = needs("nginx");

type Files = Pick<Map<string, Uint8Array>, "get">;
const PAGE = { "content-type": "text/html; charset=utf-8" };

/** Keeps every answer for good, by its path and range alone, and says that it is old. */
function cached(origin: Fault): Fault {
  const kept = new Map<string, Answer | null>();
  return async (asked, pass) => {
    const key = `${asked.url.pathname} ${asked.headers.range}`;
    if (!kept.has(key)) kept.set(key, await origin(asked, pass));
    const answer = kept.get(key);
    return answer ? { ...answer, headers: { ...answer.headers, age: "90" } } : null;
  };
}

/** Gives `instead` for an absent file. */
const whenAbsent = (instead: () => Answer): Fault => async (_, pass) => {
  const answer = await pass();
  return answer.status === 404 ? instead() : answer;
};

/** Each habit, as a fault to put on a `staticHost` of `files`. */
export const HABITS: Record<string, (files: Files) => Fault> = {
  "GitHub Pages: Jekyll, and a cache that ignores the query": (files) =>
    cached((asked, pass) => {
      const isDropped = !files.get(".nojekyll") && /\/[_.#~]/.test(decodeURIComponent(asked.url.pathname));
      return isDropped ? { status: 404, headers: PAGE, body: "<!DOCTYPE html>" } : pass();
    }),
  "Cloudflare Pages with no 404.html: the home page for an absent file": (files) =>
    whenAbsent(() => ({ status: 200, headers: PAGE, body: files.get("index.html") })),
  "S3 with CloudFront: 403 for an absent file, and a cache that ignores the query": () =>
    cached(whenAbsent(() => ({ status: 403, body: "<Error><Code>AccessDenied</Code></Error>" }))),
  "a host that ignores Range": () => (asked, pass) => {
    delete asked.headers.range;
    return pass();
  },
  "a host that gives no length, as HTTP/2 may": () => async (asked, pass) => {
    delete asked.headers.range;
    return { ...await pass(), hasNoLength: true };
  },
  "a host that compresses unasked": () => async (asked, pass) => {
    delete asked.headers.range;
    const { status, body = "" } = await pass();
    return { status, headers: { "content-encoding": "gzip" }, body: gzipSync(body) };
  },
};

function freePort(): number {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  listener.close();
  return listener.addr.port;
}

/** Serves `root` at `url`, and at `cachedUrl` through a cache that ignores the query and keeps 404s too. */
export async function startNginx(
  top: string,
  root: string,
): Promise<{ url: string; cachedUrl: string } & AsyncDisposable> {
  const [origin, cache] = [`127.0.0.1:${freePort()}`, `127.0.0.1:${freePort()}`];
  const temporaries = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) =>
    `${name}_temp_path ${top}/nginx;`
  );
  writeFiles(top, {
    "nginx.conf": `daemon off; master_process off; pid ${top}/nginx.pid; events {}
      http { access_log off; ${temporaries.join(" ")} gzip on; gzip_types *; types { text/html html; text/csv csv; }
        proxy_cache_path ${top}/nginx-cache keys_zone=site:1m;
        server { listen ${origin}; location /data/ { alias ${root}/; } }
        server { listen ${cache}; location / {
          proxy_pass http://${origin}; proxy_cache site; proxy_cache_key $uri; proxy_cache_valid any 1h; } } }`,
  });
  const args = ["-p", top, "-e", `${top}/nginx.log`, "-c", `${top}/nginx.conf`];
  const child = new Deno.Command(NGINX.path, { args, stdin: "null" }).spawn();
  const url = `http://${origin}/data`;
  for (let tries = 0; tries < 200 && !await fetch(`${url}/`).then((reply) => reply.text(), () => null); tries++) {
    await sleep(25);
  }
  return {
    url,
    cachedUrl: `http://${cache}/data`,
    async [Symbol.asyncDispose](): Promise<void> {
      child.kill();
      await child.status;
    },
  };
}
