// What the server cannot do for the plan editor: the keyboard's place, the address, and keeping what is
// typed through a reload or a slow answer.

import { fill, storage, typedIn } from "./typed.js";

function editor() {
  const form = document.getElementById("editor");
  return form instanceof HTMLFormElement ? form : null;
}

/** The field in which the page carries its edits. */
const carried = () => /** @type {HTMLInputElement} */ (document.getElementById("unsaved"));

/** @param {HTMLFormElement} form */
const keyOf = (form) => `editor ${form.getAttribute("action")}`;

/** @param {HTMLFormElement} form */
const snapshot = (form) => JSON.stringify(typedIn(form, ".step-form"));

/** The open form as the server last had it, and as it was when the request in flight was sent. */
let known = "";
let sent = "";

/**
 * What an earlier page left unsaved, until the server has shown it again.
 * @type {{carried: string, typed: string} | null}
 */
let restoring = null;

/**
 * The button to press once the request in flight has ended.
 * @type {HTMLElement | null}
 */
let pressNext = null;

/** @param {HTMLFormElement} form */
const isUnsaved = (form) => carried().dataset.count !== "0" || snapshot(form) !== known;

/** @param {HTMLFormElement} form */
function remember(form) {
  if (restoring) return;
  if (snapshot(form) !== known) document.getElementById("standing")?.replaceChildren("Unsaved edits");
  storage.set(keyOf(form), isUnsaved(form) ? { carried: carried().value, typed: snapshot(form) } : null);
}

/**
 * Takes in a whole editor that the server has sent.
 * @param {HTMLFormElement} form
 */
function arrive(form) {
  const { address, focus } = form.dataset;
  history.replaceState(null, "", address);
  known = snapshot(form);
  if (restoring) fill(form, ".step-form", JSON.parse(restoring.typed));
  restoring = null;
  remember(form);
  if (!focus) return;
  // A step that has reached an end cannot be moved further, and one that was cancelled is gone.
  const candidates = [focus, focus.replace(/^\w+-/, "edit-"), "add"].map((id) => document.getElementById(id));
  candidates.find((control) => control && !control.matches(":disabled"))?.focus();
}

/**
 * Asks for the editor as an earlier page left it. Until that comes, nothing can be typed over it.
 * @param {HTMLFormElement} form
 */
function restore(form) {
  carried().value = restoring?.carried ?? "";
  for (const part of form.querySelectorAll(":scope > div:not(#savebar), :scope > ol, #save")) part.toggleAttribute("inert", true);
  document.getElementById("standing")?.replaceChildren("Bringing back your unsaved edits…");
  document.getElementById("restore")?.click();
}

/**
 * Calls a listener for each of htmx's events of a name that is about the editor.
 * @param {string} name
 * @param {(form: HTMLFormElement, ctx: any, event: Event) => void} listener
 */
function onRequest(name, listener) {
  document.addEventListener(name, (event) => {
    const form = editor();
    const ctx = event instanceof CustomEvent ? event.detail.ctx : null;
    if (form && ctx?.request?.method === "POST") listener(form, ctx, event);
  });
}

onRequest("htmx:before:request", (form) => {
  sent = snapshot(form);
});

// An answer that would replace newer typing is dropped, and its button is pressed again.
onRequest("htmx:after:request", (form, ctx, event) => {
  const button = ctx.request.submitter;
  if (ctx.hx.retarget !== "#screen" || snapshot(form) === sent || button?.value === "cancel") return;
  event.preventDefault();
  pressNext = button;
});

onRequest("htmx:after:swap", (form, ctx) => {
  if (ctx.hx.retarget === "#screen") arrive(form);
  if (ctx.hx.retarget !== "#savebar") return;
  known = sent;
  remember(form);
});

onRequest("htmx:finally:request", (form, ctx) => {
  const answered = ctx.response?.status < 500;
  if (restoring && !answered) setTimeout(() => restore(form), 2000);
  const id = pressNext?.id;
  const button = id ? document.getElementById(id) : pressNext;
  pressNext = null;
  if (button) setTimeout(() => button.click());
});

document.addEventListener("input", ({ target }) => {
  const form = editor();
  if (!form || !(target instanceof HTMLElement)) return;
  const opposite = { independent: "depends", depends: "independent" }[target.getAttribute("name") ?? ""];
  for (const box of opposite ? document.getElementsByName(opposite) : []) {
    if (box instanceof HTMLInputElement) box.checked = false;
  }
  remember(form);
});

document.addEventListener("keydown", (event) => {
  const form = editor();
  if (!form || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const save = document.getElementById("save");
  if (form.classList.contains("htmx-request")) pressNext = save;
  else if (!restoring) save?.click();
});

/** Set once the edits have been given up, so that leaving needs no warning. */
let discarded = false;

document.addEventListener("click", ({ target }) => {
  const form = editor();
  if (!form || !(target instanceof Element) || !target.closest("[data-discards]")) return;
  discarded = true;
  storage.set(keyOf(form), null);
});

// A reload keeps the edits, but closing the tab does not, and a page cannot tell the two apart.
window.addEventListener("beforeunload", (event) => {
  const form = editor();
  if (form && !discarded && isUnsaved(form)) event.preventDefault();
});

const first = editor();
if (first) {
  known = snapshot(first);
  restoring = storage.get(keyOf(first));
  // htmx takes over the page's forms on the same event, and has asked first.
  if (restoring) document.addEventListener("DOMContentLoaded", () => restore(first));
  else arrive(first);
}
