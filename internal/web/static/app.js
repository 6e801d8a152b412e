// What the server cannot do for a page: times in the reader's zone, a log that follows its end, and
// saying that the connection is lost.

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

/**
 * Words an instant in the reader's zone: as a time of day, or with its date and zone.
 * @param {number} at
 * @param {boolean} dated
 */
function local(at, dated) {
  const time = new Date(at);
  const two = (/** @type {number} */ n) => String(n).padStart(2, "0");
  const clock = `${two(time.getHours())}:${two(time.getMinutes())}`;
  if (!dated) return `${clock}:${two(time.getSeconds())}`;
  const parts = new Intl.DateTimeFormat("en", { weekday: "short", timeZoneName: "short" }).formatToParts(time);
  const part = (/** @type {string} */ type) => parts.find((p) => p.type === type)?.value;
  return `${part("weekday")} ${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())} ${clock} ${part("timeZoneName")}`;
}

/** @type {WeakMap<Element, string>} */
const localised = new WeakMap();

function localise() {
  for (const time of all("[data-at], [data-ago]")) {
    const { at, ago: then, dated } = time.dataset;
    if (then) time.title = local(Number(then), true);
    if (!at || localised.get(time) === at) continue;
    localised.set(time, at);
    time.textContent = local(Number(at), dated !== undefined);
  }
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
  for (const log of all(".log[role=log]")) {
    if (leftBehind.has(log) || log.querySelector(":target")) continue;
    log.scrollTop = log.scrollHeight;
    if (touchedAt.has(log)) touchedAt.set(log, log.scrollTop);
  }
}

/** @param {Event} event */
const goesUp = (event) =>
  (event instanceof WheelEvent && event.deltaY < 0) || (event instanceof KeyboardEvent && ["ArrowUp", "PageUp", "Home"].includes(event.key));

// A wheel or a key is heard before the log has moved, and a new line may come between the two.
for (const name of ["wheel", "pointerdown", "keydown", "scroll"]) {
  document.addEventListener(
    name,
    (event) => {
      const log = event.target instanceof Element && event.target.closest(".log");
      if (!log || (name === "scroll" && !touchedAt.has(log))) return;
      const moved = log.scrollTop - (touchedAt.get(log) ?? log.scrollTop);
      const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 2;
      if ((goesUp(event) && log.scrollTop > 0) || (moved < 0 && !atEnd)) leftBehind.add(log);
      else if (atEnd && moved > 0 && name === "scroll") leftBehind.delete(log);
      touchedAt.set(log, log.scrollTop);
    },
    { capture: true, passive: true },
  );
}

let refreshing = false;

function refresh() {
  tick();
  localise();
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
  // Only the server knows where a cited line has gone, so the address cannot lead to it.
  if (!location.hash) all("[data-marked]")[0]?.scrollIntoView({ block: "center" });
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
  if (target instanceof Element) notePlace(target);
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
    if (event.target !== stream) return;
    // A restarted server has a new token, and its sign-in page says so.
    if ((status ?? ctx?.response?.status) === 401) return location.reload();
    noteLoss();
    // htmx reconnects a stream that breaks, but not one that never opened.
    if (name !== "htmx:sse:error") setTimeout(() => stream?.dispatchEvent(new Event("reconnect")), 1000);
  });
}

// A time that is typed here is the reader's, wherever the server is.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const field of document.querySelectorAll("input[data-zone]")) field.setAttribute("value", zone);
document.addEventListener("htmx:config:request", (event) => {
  if (event instanceof CustomEvent) event.detail.ctx.request.headers["Time-Zone"] = zone;
});

document.addEventListener("htmx:after:settle", refresh);
window.setInterval(tick, 500);
refresh();
keepPlace();
