// What both pages have: the heading, the tabs and the search box.
import { fill, h } from "sonde/dom.js";
import * as state from "sonde/state.js";

/**
 * @typedef {object} Tab
 * @property {string} name  in the URL
 * @property {string} title
 * @property {(panel: HTMLElement) => void} draw  the panel is empty, and in the document
 */

/** @param {string} title @param {import("sonde/dom.js").Child} badge @param {string} details */
export function heading(title, badge, details) {
  document.title = `${title} · sonde`;
  return h(
    "header",
    {},
    h("span", { class: "brand" }, "sonde"),
    h("div", {}, h("h1", { title }, title), h("p", {}, details)),
    badge,
    h(
      "button",
      { id: "theme", "aria-label": "Light or dark", title: "Light or dark", click: state.flipTheme },
      "◐",
    ),
  );
}

/** @param {string} text */
export function matchesSearch(text) {
  return text.toLowerCase().includes(searched());
}

let search = "";
export const searched = () => search;

/** By the view's own button; in a table, every row that is left matches. @param {HTMLElement} panel */
function showNextMatch(panel) {
  const button = document.getElementById("next");
  if (button || !search) return button?.click();
  const rows = [...panel.querySelectorAll(".scroller tbody tr")];
  const last = rows.findIndex(({ id }) => id === "chosen");
  rows[last]?.removeAttribute("id");
  const next = rows[(last + 1) % rows.length];
  next?.setAttribute("id", "chosen");
  next?.scrollIntoView({ block: "nearest" });
}

/** @param {Tab[]} tabs @param {HTMLElement} [extra]  beside the search box */
export function tabbed(tabs, extra) {
  const links = tabs.map((tab) => h("a", {}, tab.title));
  const box = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search",
    input: () => state.amend({ search: box.value, line: "" }),
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter") showNextMatch(panel);
      else if (event.key === "Escape") panel.focus({ preventScroll: true });
      else return;
      event.preventDefault();
    },
  });
  const panel = h("div", { id: "panel", tabindex: -1 });
  const bar = h("nav", {}, ...links, h("span", {}, extra, box));

  addEventListener("keydown", (event) => {
    if (event.target === box || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "/") {
      event.preventDefault();
      box.focus();
    } else if (/^[1-9]$/.test(event.key)) {
      links[Number(event.key) - 1]?.click();
    }
  });

  let lastShown = -1;
  function draw() {
    const names = tabs.map((tab) => tab.name);
    const shown = names.indexOf(state.oneOf("view", names));
    links.forEach((link, i) => {
      link.href = state.link({ view: names[i], table: "", sort: "", rows: "", with: "" });
      link.setAttribute("aria-current", i === shown ? "page" : "false");
    });
    box.value = state.get("search");
    search = box.value.toLowerCase();
    const barHeight = getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0;
    document.documentElement.style.setProperty("--bar", `${barHeight}px`);
    // The page must not jump while the panel is empty.
    panel.style.minHeight = `${panel.offsetHeight}px`;
    fill(panel);
    tabs[shown].draw(panel);
    for (const table of panel.querySelectorAll(".scroller"))
      table.classList.toggle("tight", table.scrollWidth > table.clientWidth);
    panel.style.minHeight = "";
    // A link to a line may be far from where the line is shown.
    if (lastShown >= 0 && shown !== lastShown)
      document.getElementById("listing")?.scrollIntoView({ block: "nearest" });
    lastShown = shown;
  }

  return {
    element: h("section", { class: "card" }, bar, panel),
    draw,
  };
}
