const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["static/vendor/"] },
  js.configs.recommended,
  { files: ["static/*.js"], languageOptions: { globals: globals.browser } },
];
