// Dialogs and forms: what is typed in them stays until the server has accepted it.

import { fill, storage, typedIn } from "./typed.js";

/**
 * Returns the key under which a form's text is kept, or nothing for one that has no text worth keeping.
 * @param {EventTarget | null} target
 */
function keyOf(target) {
  if (!(target instanceof HTMLFormElement) || target.matches("#editor, .line-comment") || !target.querySelector("textarea, [name=own]")) return "";
  const step = target.querySelector("[name=step][type=hidden]")?.getAttribute("value") ?? "";
  return `form ${target.getAttribute("action")} ${step}`;
}

/** @param {HTMLFormElement} form */
function restore(form) {
  const typed = keyOf(form) && storage.get(keyOf(form));
  if (typed) fill(form, "form", typed);
}

/**
 * Shows a copy of a dialog, outside the part of the page that updates. It keeps its text, and the step
 * and attempt that it was opened for, whatever the run does meanwhile.
 * @param {HTMLTemplateElement} template
 */
function open(template) {
  const holder = document.getElementById("asking");
  holder?.replaceChildren(template.content.cloneNode(true));
  const dialog = holder?.querySelector("dialog");
  const form = dialog?.querySelector("form");
  if (!dialog || !form) return;
  Reflect.get(window, "htmx").process(dialog);
  restore(form);
  dialog.showModal();
}

// The second half of a double click would land on whatever the first half has put there.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const template = document.getElementById(target.closest("[data-opens]")?.getAttribute("data-opens") ?? "");
  if (template instanceof HTMLTemplateElement) open(template);
  if (target.closest("[data-closes]")) target.closest("dialog")?.close();
  if (target.closest("[data-dismiss]")) target.closest(".problem")?.remove();
});

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element ? target.closest("form") : null;
  if (form && keyOf(form)) storage.set(keyOf(form), typedIn(form, "form"));
});

document.addEventListener("submit", () => {
  for (const problem of document.querySelectorAll("#problem, .refusal")) problem.replaceChildren();
});

/**
 * Says that a request got no answer from gatekeeper. A part of the page that did not load is asked for again.
 * @param {any} ctx
 */
function sayUnanswered(ctx) {
  const isLoad = ctx.request.method === "GET";
  const message = document.getElementById(isLoad ? "not-loaded" : "not-sent");
  if (message instanceof HTMLTemplateElement) ctx.target?.replaceChildren(message.content.cloneNode(true));
  if (isLoad) setTimeout(() => ctx.sourceElement.dispatchEvent(new Event("retry")), 2000);
}

/** @param {Event} event */
function requestOf(event) {
  const ctx = event instanceof CustomEvent ? event.detail.ctx : null;
  return ctx?.sourceElement?.id === "stream" ? null : ctx;
}

document.addEventListener("htmx:after:request", (event) => {
  const ctx = requestOf(event);
  if (!ctx) return;
  // These come from a proxy, in place of a server that it could not reach.
  if ([502, 503, 504].includes(ctx.response.status)) {
    event.preventDefault();
    sayUnanswered(ctx);
  } else if (ctx.response.status < 400) {
    if (keyOf(ctx.sourceElement)) storage.set(keyOf(ctx.sourceElement), null);
    ctx.sourceElement.closest("dialog")?.close();
  }
});

document.addEventListener("htmx:error", (event) => {
  const ctx = requestOf(event);
  if (ctx) sayUnanswered(ctx);
});

/** An update of the page may bring a new form in the place of one that was being typed in. */
const restored = new WeakSet();

function restoreNewForms() {
  for (const form of document.forms) {
    if (!restored.has(form) && !form.closest("dialog")) restore(form);
    restored.add(form);
  }
}

document.addEventListener("htmx:sse:after:message", restoreNewForms);
restoreNewForms();
