// What the server cannot do for the plan editor: the keyboard's place, the address, and a warning
// before edits are left behind.

const editor = () => document.getElementById("editor");

/** Runs once for each version of the editor that the server sends. */
function arrive() {
  const form = editor();
  const { address, focus } = form?.dataset ?? {};
  if (!form || !address) return;
  delete form.dataset.address;
  document.getElementById("offline")?.toggleAttribute("hidden", true);
  history.replaceState(null, "", address);
  if (!focus) return;
  // A step that has reached an end cannot be moved further, and one that was cancelled is gone.
  const candidates = [focus, focus.replace(/^\w+-/, "edit-"), "add"].map((id) => document.getElementById(id));
  candidates.find((control) => control && !control.matches(":disabled"))?.focus();
}

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.closest("#editor")) return;
  editor()?.toggleAttribute("data-unsaved", true);
  document.getElementById("standing")?.replaceChildren("Unsaved edits");
  const opposite = { independent: "depends", depends: "independent" }[target.getAttribute("name") ?? ""];
  for (const box of opposite ? document.getElementsByName(opposite) : []) {
    if (box instanceof HTMLInputElement) box.checked = false;
  }
});

document.addEventListener("keydown", (event) => {
  if (!editor() || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  document.getElementById("save")?.click();
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("[data-discards]")) editor()?.removeAttribute("data-unsaved");
});

// With no stream, only the editor's own requests tell whether the server is there.
document.addEventListener("htmx:error", () => {
  if (editor()) document.getElementById("offline")?.toggleAttribute("hidden", false);
});

window.addEventListener("beforeunload", (event) => {
  if (editor()?.hasAttribute("data-unsaved")) event.preventDefault();
});

new MutationObserver(arrive).observe(document.getElementById("screen") ?? document.body, { childList: true });
arrive();
