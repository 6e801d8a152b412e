// Reads and restores what a person has typed in a form, and keeps it for as long as the tab is open.

/** @typedef {[name: string, value: string, checked: boolean][]} Typed */

/**
 * @param {HTMLFormElement} form
 * @param {string} within A selector for the part of the form that counts.
 */
function fieldsOf(form, within) {
  const fields = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input, textarea, select")]);
  return fields.filter((field) => field.name && field.closest(within) && !["hidden", "password"].includes(field.type));
}

/**
 * @param {HTMLFormElement} form
 * @param {string} within
 * @returns {Typed}
 */
export const typedIn = (form, within) => fieldsOf(form, within).map((field) => [field.name, field.value, Boolean(field.checked)]);

/**
 * Fills the fields that still have the same name and place.
 * @param {HTMLFormElement} form
 * @param {string} within
 * @param {Typed} typed
 */
export function fill(form, within, typed) {
  fieldsOf(form, within).forEach((field, i) => {
    const [name, value, checked] = typed[i] ?? [];
    if (name !== field.name) return;
    if (["checkbox", "radio"].includes(field.type)) field.checked = checked;
    else field.value = value;
  });
}

/** A browser may have no storage, or no room in it. The text is then only on the page. */
export const storage = {
  /** @param {string} key */
  get(key) {
    try {
      return JSON.parse(sessionStorage.getItem(key) ?? "null");
    } catch {
      return null;
    }
  },

  /**
   * @param {string} key
   * @param {unknown} value Null removes the key.
   */
  set(key, value) {
    try {
      if (value === null) sessionStorage.removeItem(key);
      else sessionStorage.setItem(key, JSON.stringify(value));
    } catch (error) {
      console.warn("What is typed will not outlast a reload.", error);
    }
  },
};
