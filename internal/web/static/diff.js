// Highlights diffs. Only the diff tab loads this, and with it the highlighter.
// It is done in the browser, since Chroma's lexers would add over 20 ms to the start of every command.

/**
 * @typedef {object} Highlighter
 * @property {(name: string) => unknown} getLanguage
 * @property {(code: string, options: {language: string, ignoreIllegals: boolean}) => {value: string}} highlight
 */

/** @type {Promise<Highlighter>} */
const highlighter = new Promise((resolve, reject) => {
  const script = document.createElement("script");
  script.src = new URL("vendor/highlight.min.js", import.meta.url).href;
  script.onload = () => resolve(Reflect.get(window, "hljs"));
  script.onerror = reject;
  document.head.append(script);
});

/**
 * Highlights lines as one text, so that a comment or a string can span them. Only text and class
 * names are taken from the highlighter's markup.
 * @param {Highlighter} hljs
 * @param {string} language
 * @param {Element[]} lines
 */
function paint(hljs, language, lines) {
  const markup = document.createElement("template");
  markup.innerHTML = hljs.highlight(lines.map((line) => line.textContent).join("\n"), { language, ignoreIllegals: true }).value;
  for (const line of lines) line.replaceChildren();
  const texts = document.createTreeWalker(markup.content, NodeFilter.SHOW_TEXT);
  for (let at = 0; texts.nextNode(); ) {
    const { textContent, parentElement } = texts.currentNode;
    (textContent ?? "").split("\n").forEach((part, i) => {
      if (i > 0) at++;
      if (part) lines[at].append(Object.assign(document.createElement("span"), { className: parentElement?.className ?? "", textContent: part }));
    });
  }
}

/** Highlights the files that are not yet, letting the page respond between one and the next. */
export async function highlight() {
  const hljs = await highlighter;
  for (let file; (file = document.querySelector("[data-language]")); await new Promise((resume) => setTimeout(resume))) {
    const language = file.getAttribute("data-language") ?? "";
    file.removeAttribute("data-language");
    if (!hljs.getLanguage(language)) continue;
    for (const hunk of file.querySelectorAll(".hunk")) {
      for (const otherSide of [".added", ".removed"]) {
        paint(hljs, language, [...hunk.querySelectorAll(`div:not(${otherSide}) > code`)]);
      }
    }
  }
}
