// Comments on the lines of a step's diff. Each is added to the note for sending that step back, which forms.js keeps.

const commentable = "[data-commentable] .hunk > div";

/**
 * Says where a row of a diff is, and quotes it.
 * @param {Element} row
 */
function cite(row) {
  const [oldLine, newLine] = [...row.querySelectorAll("i")].map((cell) => cell.textContent);
  const file = row.closest("[data-file]")?.getAttribute("data-file");
  const place = newLine ? `${file}:${newLine}` : `${file}, removed line ${oldLine}`;
  return `${place}\n> ${row.querySelector("code")?.textContent?.trim().slice(0, 200)}`;
}

/**
 * @param {Element} row
 * @param {string} comment
 */
function addToNote(row, comment) {
  const note = row.closest("[data-commentable]")?.querySelector(".send-back textarea");
  if (!(note instanceof HTMLTextAreaElement)) return;
  note.value = `${note.value.trim()}\n\n${cite(row)}\n${comment}`.trim();
  note.dispatchEvent(new Event("input", { bubbles: true }));
  note.closest("details")?.setAttribute("open", "");
}

/** @param {Element} row */
function ask(row) {
  const template = document.getElementById("line-comment");
  if (!(template instanceof HTMLTemplateElement) || row.nextElementSibling instanceof HTMLFormElement) return;
  const form = document.importNode(template.content, true).querySelector("form");
  const field = form?.querySelector("textarea");
  if (!form || !field) return;
  form.addEventListener("reset", () => form.remove());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    addToNote(row, field.value.trim());
    const said = `${field.value.trim()} (in the note below)`;
    form.replaceWith(Object.assign(document.createElement("aside"), { className: "line-comment", textContent: said }));
  });
  row.after(form);
  field.focus();
}

document.addEventListener("click", ({ target }) => {
  const row = target instanceof Element ? target.closest(commentable) : null;
  // Dragging over a line selects its text.
  if (row && getSelection()?.isCollapsed !== false) ask(row);
});

/** A note that was kept from an earlier visit must not be hidden. */
window.addEventListener("load", () => {
  for (const note of document.querySelectorAll(".send-back textarea")) {
    if (note instanceof HTMLTextAreaElement && note.value) note.closest("details")?.setAttribute("open", "");
  }
});
