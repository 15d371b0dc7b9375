import js from "@eslint/js";

/** @param {string} names */
const given = (names) => ({ globals: Object.fromEntries(names.split(/\s+/).map((name) => [name, "readonly"])) });

const BROWSER = `AbortSignal Event HTMLElement Headers Node ResizeObserver URL URLSearchParams addEventListener clearTimeout devicePixelRatio
  dispatchEvent document fetch getComputedStyle getSelection history innerWidth localStorage location matchMedia navigator
  sessionStorage setTimeout`;

export default [
  js.configs.recommended,
  { languageOptions: given("console") },
  { files: ["host/daemon/page/**"], languageOptions: given(BROWSER) },
  { files: ["host/daemon/page/tests/**"], languageOptions: given("process") },
];
