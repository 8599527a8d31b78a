/** Certificates and proxies, which the runtime takes from the environment of a real process. */

import assert from "node:assert/strict";
import { createServer } from "node:net";
import { filesOf } from "../../../tools/testing/catalogs.ts";
import { ok, spawn, tempFolder, writeFiles } from "../../../tools/testing/cli.ts";
import { certificate, OPENSSL, privateAuthority, proxyTo, serve, staticHost } from "../../../tools/testing/proxy.ts";

const UNSET = Object.fromEntries(
  ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [[name, ""], [name.toLowerCase(), ""]]),
);

async function assertSaid(url: string, env: object, said: RegExp | null): Promise<string> {
  const { code, stderr } = await spawn(["log", url], { env: { ...UNSET, SSL_CERT_FILE: "", ...env } }).done;
  assert.equal(code, said ? 4 : 0, stderr);
  if (said) assert.match(stderr, said);
  return stderr;
}

Deno.test(
  "a certificate that is named is trusted, or the message says why not",
  { ignore: OPENSSL.ignore },
  async () => {
    using temp = tempFolder();
    await ok(["init", `${temp.path}/c`]);
    await using plain = await staticHost(filesOf(`${temp.path}/c`));
    const { authority, tls } = privateAuthority(temp.path);
    await using host = await proxyTo(plain.origin, tls);
    // As Notepad saves it, after some words of introduction.
    writeFiles(temp.path, { saved: `\ufeffOurs\n${Deno.readTextFileSync(authority)}`.replaceAll("\n", "\r\n") });
    await assertSaid(host.origin, { SSL_CERT_FILE: `${temp.path}/saved` }, null);
    await assertSaid(host.origin, { SSL_CERT_FILE: `${temp.path}/absent`, DENO_CERT: authority }, null);
    await assertSaid(host.origin, { SSL_CERT_FILE: `${temp.path}/server.key` }, /No PEM certificate .* \S+server.key/);
    await assertSaid(host.origin, { DENO_CERT: `${temp.path}/absent` }, /file that DENO_CERT names cannot be read/);
    await assertSaid(plain.origin.replace("http", "https"), {}, /the answer is not https/);

    const [named, leaf] = ["-addext subjectAltName=IP:127.0.0.1", "-addext basicConstraints=CA:FALSE"];
    const selfSigned = [
      [`${named} ${leaf}`, null],
      [`${named} -addext basicConstraints=CA:TRUE`, /again with basicConstraints=CA:FALSE/],
      [leaf, /subjectAltName/],
    ];
    for (const [more, said] of selfSigned) {
      await using own = await proxyTo(plain.origin, certificate(temp.path, "own", more));
      await assertSaid(own.origin, { DENO_CERT: `${temp.path}/own.pem` }, said);
    }
  },
);

Deno.test("a proxy is named when a request through it fails, and its password is not", async () => {
  await using host = await serve(() => ({ status: 403 }));
  await using asking = await serve(() => ({ status: 407 }));
  const tunnel = createServer((socket) => socket.once("data", () => socket.end("HTTP/1.1 407 No\r\n\r\n")));
  await new Promise((resolve) => tunnel.listen(0, "127.0.0.1", resolve));
  const env = { HTTPS_PROXY: `http://clerk:s3cret@127.0.0.1:${tunnel.address().port}` };
  const secure = host.origin.replace("http", "https");
  try {
    assert.doesNotMatch(await assertSaid(secure, env, /proxy wants a user name.*HTTPS_PROXY/), /s3cret/);
  } finally {
    await new Promise((resolve) => tunnel.close(resolve));
  }
  await assertSaid(secure, env, /refused \(through the proxy that HTTPS_PROXY names\)/);
  await assertSaid(host.origin, { HTTP_PROXY: asking.origin }, /407 \(through the proxy that HTTP_PROXY names\)/);
  const direct = await assertSaid(host.origin, { HTTP_PROXY: asking.origin, NO_PROXY: "a.test, 127.0.0.1" }, /403/);
  assert.doesNotMatch(direct, /proxy/);
});
