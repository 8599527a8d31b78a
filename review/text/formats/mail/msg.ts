import { Buffer } from "node:buffer";
import msgreader, { type FieldsData } from "@kenjiuno/msgreader";
import type { Reading } from "../../extract.ts";
import { Unreadable } from "../../unreadable.ts";
import { inCodePage } from "../code_page.ts";
import type { Streams } from "../compound.ts";
import { readMessage } from "./message.ts";

const WESTERN = "windows-1252";

type MsgReader = InstanceType<typeof msgreader.default>;

function open(bytes: Uint8Array, ansiEncoding: string): { reader: MsgReader; fields: FieldsData } {
  try {
    const reader = new msgreader.default(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
    reader.parserConfig = { ansiEncoding };
    const fields = reader.getFileData();
    if (fields.error === undefined) return { reader, fields };
  } catch {
    // The library tells of damage in either way.
  }
  throw new Unreadable("corrupt", "it is a truncated or damaged Outlook file");
}

/** Exchange's own addresses, which start with a slash, are never shown. */
function person(name = "", ...addresses: (string | undefined)[]): string {
  const address = addresses.find((address) => address?.includes("@"));
  return address && name && address !== name ? `${name} <${address}>` : address ?? name;
}

/** The encoding of some bytes for which the message names none that is known. */
async function guessed(bytes: Uint8Array): Promise<{ encoding: string; isGuess: boolean }> {
  if (!bytes.some((byte) => byte > 0x7f)) return { encoding: WESTERN, isGuess: false };
  return (await import("../../decode.ts")).decode(bytes) ?? { encoding: WESTERN, isGuess: true };
}

/** The encoding of the message's strings that are not Unicode: its subject, body and names. */
function encodingOf({ messageCodepage: page = 0 }: FieldsData, streams: Streams): ReturnType<typeof guessed> {
  if (page >= 874 && page <= 1258 && page !== 1200) return Promise.resolve({ encoding: `cp${page}`, isGuess: false });
  const strings = [...streams].filter(([path]) => /001E$/i.test(path)).map(([, bytes]) => bytes);
  return guessed(Buffer.concat(strings).map((byte) => byte || 0x0a));
}

/** The HTML body that is stored as bytes, if there is one. */
async function htmlOf({ html, internetCodepage }: FieldsData): Promise<{ text?: string; isGuess: boolean }> {
  if (!html || internetCodepage) return { text: html && inCodePage(html, internetCodepage), isGuess: false };
  const { encoding, isGuess } = await guessed(html);
  return { text: new TextDecoder(encoding).decode(html), isGuess };
}

/** Reads an Outlook message. One that is attached to it is a document of its own, like any attachment. */
export async function readMsg(bytes: Uint8Array, streams: Streams): Promise<Reading> {
  const first = open(bytes, WESTERN);
  const { encoding, isGuess } = await encodingOf(first.fields, streams);
  const { reader, fields } = encoding === WESTERN ? first : open(bytes, encoding);
  const html = await htmlOf(fields);
  const recipients = (type: string): string | undefined =>
    fields.recipients?.filter(({ recipType = "to" }) => recipType === type).map(({ name, smtpAddress, email }) =>
      person(name, smtpAddress, email)
    ).join(", ");
  const stored = fields.attachments?.filter(({ dataId, innerMsgContent }) => dataId !== undefined || innerMsgContent) ??
    [];
  const reading = await readMessage({
    headers: {
      From: person(fields.senderName, fields.senderSmtpAddress, fields.senderEmail),
      To: recipients("to"),
      Cc: recipients("cc"),
      Bcc: recipients("bcc"),
      Date: fields.clientSubmitTime ?? fields.messageDeliveryTime,
      Subject: fields.subject,
      Start: fields.apptStartWhole,
      End: fields.apptEndWhole,
      Location: fields.apptLocation,
    },
    html: fields.bodyHtml ?? html.text,
    packedRtf: fields.compressedRtf,
    text: fields.body,
    parts: stored.map((part) => {
      const { fileName, content } = reader.getAttachment(part);
      const name = fileName ?? part.fileNameShort ?? "attachment";
      return { name, bytes: content, type: part.attachMimeTag?.toLowerCase(), contentId: part.pidContentId };
    }),
  });
  if (isGuess || html.isGuess) reading.surface.flags.push("guessed-encoding");
  // The others are links to files elsewhere, or some program's own objects.
  if (stored.length < (fields.attachments?.length ?? 0)) {
    reading.surface.flags = [...new Set([...reading.surface.flags, "unread-parts" as const])];
  }
  return reading;
}
