// What the server cannot do for a page: clocks, a log that follows its end, dialogs, and saying
// that the connection is lost.

/** A phone's clock may differ from the server's. */
const skew = Number(document.documentElement.dataset.now) - performance.timeOrigin;

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
const all = (selector) => [...document.querySelectorAll(selector)].filter((node) => node instanceof HTMLElement);

/** @param {number} milliseconds */
function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const two = (/** @type {number} */ n) => String(Math.floor(n)).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h${two((seconds % 3600) / 60)}m${two(seconds % 60)}s`;
}

/**
 * @param {number} then
 * @param {number} now
 */
function ago(then, now) {
  const minutes = Math.floor((now - then) / 60_000);
  const words = new Intl.RelativeTimeFormat("en");
  if (minutes < 1) return "just now";
  if (minutes < 60) return words.format(-minutes, "minute");
  if (minutes < 24 * 60) return words.format(-Math.floor(minutes / 60), "hour");
  return new Date(then).toLocaleDateString(undefined, { dateStyle: "medium" });
}

function tick() {
  const now = Date.now() + (Math.abs(skew) > 3000 ? skew : 0);
  for (const clock of all("[data-since], [data-until], [data-ago]")) {
    const { since, until, ago: then } = clock.dataset;
    let reading = ago(Number(then ?? now), now);
    if (since) reading = duration(now - Number(since));
    if (until) reading = duration(Number(until) - now + 999);
    if (clock.textContent !== reading) clock.textContent = reading;
  }
}

/** The logs that a person has scrolled up in. The rest stay at their end. */
const leftBehind = new WeakSet();

/**
 * Where each log stood when a person last touched or scrolled it. A log also moves by itself, when
 * its lines are replaced.
 * @type {WeakMap<Element, number>}
 */
const touchedAt = new WeakMap();

function follow() {
  for (const log of all(".log")) {
    if (!leftBehind.has(log)) log.scrollTop = log.scrollHeight;
  }
}

for (const name of ["wheel", "pointerdown", "keydown", "scroll"]) {
  document.addEventListener(
    name,
    ({ target }) => {
      const log = target instanceof Element && target.closest(".log");
      if (!log || (name === "scroll" && !touchedAt.has(log))) return;
      if (log.scrollTop < (touchedAt.get(log) ?? 0)) leftBehind.add(log);
      if (log.scrollHeight - log.scrollTop - log.clientHeight < 2) leftBehind.delete(log);
      touchedAt.set(log, log.scrollTop);
    },
    { capture: true, passive: true },
  );
}

let refreshing = false;

function refresh() {
  tick();
  if (refreshing) return;
  refreshing = true;
  requestAnimationFrame(() => {
    refreshing = false;
    follow();
    if (document.querySelector("[data-language]")) import("./diff.js").then((diff) => diff.highlight());
  });
}

/** Each tab and step is a page of its own. This keeps one that was just chosen in view, as if it were not. */
function keepPlace() {
  const [step] = all('.steps [aria-current="page"]');
  step?.closest(".steps")?.scrollTo({ top: step.offsetTop - 120 });
  const [id, top] = JSON.parse(sessionStorage.getItem("place") ?? "[]");
  sessionStorage.removeItem("place");
  const anchor = document.getElementById(id);
  if (anchor) window.scrollBy(0, anchor.getBoundingClientRect().top - top);
}

/** @param {Element} clicked */
function notePlace(clicked) {
  const bar = clicked.closest("a")?.closest("#tabs, #attempts");
  if (bar) sessionStorage.setItem("place", JSON.stringify([bar.id, bar.getBoundingClientRect().top]));
  else if (clicked.closest(".steps a") && matchMedia("(width <= 64rem)").matches) sessionStorage.setItem("place", JSON.stringify(["step", 12]));
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  notePlace(target);
  const dialog = document.getElementById(target.closest("[data-opens]")?.getAttribute("data-opens") ?? "");
  if (dialog instanceof HTMLDialogElement) dialog.showModal();
  if (target.closest("[data-closes]")) target.closest("dialog")?.close();
  if (target.closest("[data-dismiss]")) target.closest(".problem")?.remove();
});

// A dialog's text is kept until it has been accepted.
document.addEventListener("htmx:after:request", (event) => {
  const accepted = event instanceof CustomEvent && event.detail.ctx.response.status < 400;
  if (accepted && event.target instanceof HTMLFormElement && event.target.closest("dialog")) event.target.reset();
});

document.addEventListener("submit", ({ target }) => {
  if (target instanceof Element) target.closest("dialog")?.close();
  document.getElementById("problem")?.replaceChildren();
});

/** @param {boolean} reached */
function showConnection(reached) {
  document.documentElement.dataset.live = String(reached);
  document.getElementById("offline")?.toggleAttribute("hidden", reached);
}

// Leaving a page breaks its stream too, so a loss is shown only once it has lasted.
let lossTimer = 0;

function noteLoss() {
  lossTimer ||= window.setTimeout(() => showConnection(false), 1000);
}

document.addEventListener("htmx:sse:after:message", () => {
  window.clearTimeout(lossTimer);
  lossTimer = 0;
  document.getElementById("stream")?.removeAttribute("hx-headers");
  showConnection(true);
  refresh();
});

for (const name of ["htmx:sse:error", "htmx:response:error", "htmx:error"]) {
  document.addEventListener(name, (event) => {
    const { status, ctx } = event instanceof CustomEvent ? event.detail : {};
    const stream = document.getElementById("stream");
    // A restarted server has a new token, and its sign-in page says so.
    if (event.target === stream && (status ?? ctx?.response?.status) === 401) return location.reload();
    if (event.target === stream || name === "htmx:error") noteLoss();
    // htmx reconnects a stream that breaks, but not one that never opened.
    if (event.target === stream && name !== "htmx:sse:error") setTimeout(() => stream?.dispatchEvent(new Event("reconnect")), 1000);
  });
}

// A time that is typed here is the reader's, wherever the server is.
for (const field of document.querySelectorAll("input[data-zone]")) field.setAttribute("value", Intl.DateTimeFormat().resolvedOptions().timeZone);

document.addEventListener("htmx:after:settle", refresh);
window.setInterval(tick, 500);
refresh();
keepPlace();
