"use strict";

const box = document.getElementById("filter");
const themeButton = document.getElementById("theme");
const found = document.getElementById("found");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// Unfolding every match of one typed letter would lay out the whole page.
const MOST_UNFOLDED = 200;
let items;
let unfolded = [];

function searchable(element) {
  const session = element.closest(".session")?.querySelector(".name");
  const parts = [...element.children, session].map((part) => part?.textContent ?? "");
  return { element, text: folded(parts.join(" ")) };
}

function unfoldAround(element) {
  const opened = [];
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    if (!fold.open) opened.push(fold);
    fold.open = true;
  }
  return opened;
}

function highlight(elements, words) {
  if (!window.Highlight) return;
  const marks = new Highlight();
  for (const element of elements) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const text = folded(node.data);
      if (text.length !== node.length) continue; // Folding moved the offsets.
      for (const word of words.filter((word) => word.length > 1)) {
        for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
          marks.add(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }));
        }
      }
    }
  }
  CSS.highlights.set("match", marks);
}

function filter() {
  items ??= all(".item").map(searchable);
  const words = folded(box.value).split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => text.includes(word));
  for (const { element, text } of items) element.hidden = !matches(text);
  for (const group of all(".group")) {
    const named = all(".name", group).some((name) => matches(folded(name.textContent)));
    group.hidden = words.length > 0 && !named && !group.querySelector(".item:not([hidden])");
  }
  const hits = words.length ? all(".item:not([hidden])") : [];
  const first = hits.slice(0, MOST_UNFOLDED);
  for (const fold of unfolded) fold.open = false;
  unfolded = first.flatMap((hit) => unfoldAround(hit.querySelector("details") ?? hit));
  highlight(first, words);
  document.body.classList.toggle("filtering", words.length > 0);
  const count = `${hits.length.toLocaleString("en")} ${hits.length === 1 ? "match" : "matches"}`;
  found.textContent = words.length ? `${count}. Esc clears the filter.` : "";
}

function clearFilter() {
  if (!box.value) return;
  box.value = "";
  filter();
}

function reveal(id) {
  const target = document.getElementById(id);
  if (!target) return;
  if (target.closest("[hidden]")) clearFilter();
  unfoldAround(target);
  target.scrollIntoView();
}

function setUpTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches);
  const label = () => (themeButton.textContent = isDark() ? "Light theme" : "Dark theme");
  themeButton.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  prefersDark.addEventListener("change", label);
  label();
}

if (box) {
  box.hidden = themeButton.hidden = false;
  box.addEventListener("input", () => {
    filter();
    scrollTo(0, 0); // The first matches and their count are at the top.
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      clearFilter();
    } else if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      box.focus();
      box.select();
    }
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link) reveal(link.hash.slice(1));
  });
  setUpTheme();
  reveal(location.hash.slice(1));
}
