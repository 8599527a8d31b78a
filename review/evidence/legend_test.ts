import assert from "node:assert/strict";
import { hasLegend } from "./legend.ts";

const MAIL = "From: a@example.com\nSubject: Signed supply agreement\n\nThe signed copy is attached.\n\n";

Deno.test("a routine mail footer is no privilege legend", () => {
  for (
    const footer of [
      "This message may be privileged and confidential. If it is not for you, delete it.",
      "This e-mail is confidential and may be legally privileged.",
      "This email is privileged and confidential.\nIf you are not the intended recipient, tell the sender.",
      "NOTICE: This message and its attachments may contain information that is\nlegally privileged and exempt from disclosure.",
      "It may be protected by the attorney-client privilege.",
      "THIS MESSAGE MAY BE PRIVILEGED AND CONFIDENTIAL.",
      "If you received this in error, delete it. Its contents are\nconfidential and privileged, and must not be copied.",
    ]
  ) assert.equal(hasLegend(MAIL + footer), false, footer);
});

Deno.test("a stamp, a subject or a plain claim is one, even beside such a footer", () => {
  const footer = "This message may be privileged and confidential. If it is not for you, delete it.";
  for (
    const text of [
      `PRIVILEGED AND CONFIDENTIAL\n${footer}`,
      `Subject: Privileged & Confidential: this is the claim\n${footer}`,
      `Attorney-client communication re the recall\n${footer}`,
      `This note is privileged and confidential.\n\nWe should settle.\n\n${footer}`,
    ]
  ) assert.equal(hasLegend(text), true, text);
});

Deno.test("the usual legends of advice, work product and common interest are known", () => {
  for (
    const legend of [
      "PREPARED IN ANTICIPATION OF LITIGATION",
      "Prepared at the direction of counsel",
      "Confidential: prepared at the request of outside counsel",
      "ATTORNEY WORK-PRODUCT",
      "Attorney’s Work Product",
      "Protected by the work product doctrine",
      "Privileged – Work Product",
      "Subject to litigation privilege",
      "COMMON INTEREST PRIVILEGE",
      "Joint Defense Privileged",
      "Solicitor-client privileged",
      "Confidential – Privileged",
      "A/C Privileged",
      "** PRIVILEGED **",
      "Subject: [Privileged] the recall",
    ]
  ) assert.equal(hasLegend(`Note to the board\n${legend}\n\nWe should settle.\n`), true, legend);
  assert.equal(hasLegend(`${"We should settle.\n".repeat(200)}Prepared in Anticipation of Litigation\n`), true);
});

Deno.test("a contract's words about work product and privileges are no legend", () => {
  for (
    const words of [
      "WORK PRODUCT",
      "5. Ownership of Work Product",
      "Confidential Information and Work Product",
      "The Client owns all Work Product.",
      "Subject: Privileged access management",
      "It may contain attorney work product. If you are not the intended recipient, delete it.",
    ]
  ) assert.equal(hasLegend(MAIL + words), false, words);
});
