// The report's filter. It follows common.js.

// Words

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const FACET = /^(is|in):./;
// Other scripts have no spaces, or join articles to their words, so a word of theirs may stand inside another.
const SPACED = /^[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}\p{N}]+$/u;
const stem = (word) => word.replace(/(?<=...)(ies|ied|ing|es|ed|(?<!s)s|e|y)$/, "");

/** Return a word of the page as the filter compares it: whole and, for an identifier in camelCase, in its parts. */
function forms(word) {
  const pieces = word.split(/(?<=\p{Ll})(?=\p{Lu})/u);
  return (pieces.length > 1 ? [word, ...pieces] : pieces).map(folded);
}

/** Return a query's facets, and its words without those that say nothing, such as "why" and "the". */
function parse(query) {
  const pieces = folded(query).split(/\s+/);
  const prose = pieces.filter((piece) => !FACET.test(piece)).join(" ");
  const words = prose.replace(/['’]s\b|['’](?=t\b)/g, "").match(WORD) ?? [];
  const stopWords = new Set(byId("filter").dataset.stopWords.split(" "));
  const telling = words.filter((word) => !stopWords.has(word));
  return { facets: pieces.filter((piece) => FACET.test(piece)), words: [...new Set(telling.length ? telling : words)] };
}

// The filter

// Unfolding every match of one typed letter would lay out the whole page.
const MOST_UNFOLDED = 100;
let index;
let unfolded = [];

/** Return each item with its own text, and the page's words with the items that hold each. */
function buildIndex() {
  const items = new Map(all(".item").map((element) => {
    return [element, { element, nodes: [], facets: folded(element.dataset.facets ?? "").split(" ") }];
  }));
  for (const item of items.values()) item.outer = items.get(item.element.parentElement.closest(".item"));
  const holders = new Map();
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    // An echo repeats what an item says elsewhere.
    const item = items.get(node.parentElement.closest(".item, .echo, .omitted, .fold > summary"));
    if (!item) continue;
    item.nodes.push(node);
    for (const word of node.data.match(WORD) ?? []) {
      if (!holders.has(word)) holders.set(word, new Set());
      holders.get(word).add(item);
    }
  }
  const words = [...holders].map(([word, items]) => {
    const spelled = forms(word);
    return { word, items, forms: spelled, stems: spelled.map(stem) };
  });
  return { items: [...items.values()], words };
}

/** Return the page's words that a typed one stands for: itself in any ending, or else those that it starts. */
function meanings(typed) {
  if (!SPACED.test(typed)) return index.words.filter(({ forms }) => forms[0].includes(typed));
  const wanted = stem(typed);
  const isSame = ({ forms, stems }) => stems.includes(wanted) || stems.includes(typed) || forms.includes(wanted);
  const whole = index.words.filter(isSame);
  return whole.length ? whole : index.words.filter(({ forms }) => forms.some((form) => form.startsWith(typed)));
}

/** Return the items that have every facet and the most words, whether that is all the words, and their spellings. */
function search({ facets, words }) {
  const meant = words.map(meanings);
  const holders = meant.map((found) => new Set(found.flatMap(({ items }) => [...items])));
  // The words of a conversation or a session stand in the items that it holds.
  const has = (item, facet) => item && (item.facets.includes(facet) || (words.length > 0 && has(item.outer, facet)));
  const candidates = index.items.filter((item) => facets.every((facet) => has(item, facet)));
  const scores = candidates.map((item) => holders.filter((items) => items.has(item)).length);
  const best = scores.reduce((most, score) => Math.max(most, score), Math.min(words.length, 1));
  const hits = candidates.filter((_, place) => scores[place] === best);
  return { hits, isPartial: best < words.length, spellings: new Set(meant.flat().map(({ word }) => word)) };
}

function rangesOf(item, spellings) {
  const matches = (node) => [...node.data.matchAll(WORD)].filter(([word]) => spellings.has(word));
  return item.nodes.flatMap((node) => matches(node).map((found) => {
    const [startOffset, endOffset] = [found.index, found.index + found[0].length];
    return new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset });
  }));
}

/** Hide all but these items, what is inside them and what holds them. With no list, hide nothing. */
function showOnly(hits) {
  const matched = new Set(hits?.map(({ element }) => element));
  const shown = new Set([...matched].flatMap((element) => all(".item, .group", element)));
  for (let element of matched) {
    for (; element; element = element.parentElement) shown.add(element);
  }
  for (const element of all(".item, .group")) element.hidden = Boolean(hits) && !shown.has(element);
}

function describe({ hits, isPartial }) {
  // What needs the reader is also listed among its kind, and counts once.
  const listed = new Set(hits.map(({ element }) => element.id));
  const count = hits.filter(({ element }) => !listed.has(element.dataset.ref)).length;
  const matches = `${count.toLocaleString("en")} ${count === 1 ? "match" : "matches"}`;
  const cut = document.querySelector(".omitted") ? " The filter sees only what is on this page." : "";
  return `${matches}${count && isPartial ? " for some of the words" : ""}.${cut} Esc clears the filter.`;
}

function filter(query) {
  const wanted = parse(query);
  const isOn = wanted.facets.length + wanted.words.length > 0;
  if (!isOn && !root.classList.contains("filtering")) return;
  index ??= buildIndex();
  const result = isOn ? search(wanted) : null;
  showOnly(result?.hits);
  const ranges = (result?.hits ?? []).slice(0, MOST_UNFOLDED).map((hit) => rangesOf(hit, result.spellings));
  const firstWords = ranges.flatMap(([first]) => first?.startContainer.parentElement ?? []);
  for (const fold of unfolded) fold.open = false;
  unfolded = [...(result?.hits ?? []).map(({ element }) => element), ...firstWords].flatMap(unfoldAround);
  if (window.Highlight) CSS.highlights.set("match", new Highlight(...ranges.flat()));
  for (const link of all("[data-filter]")) link.ariaCurrent = link.dataset.filter === query ? "true" : null;
  root.classList.toggle("filtering", isOn);
  byId("found").textContent = isOn ? describe(result) : "";
}

// The address holds the filter or the record in view, so that Back and a reload bring it back.

const FILTERED = "#filter=";
// Whether the present entry of the history came from typing. More typing then replaces it.
let isTyping = false;

function setFilter(query, { typed = false } = {}) {
  const address = query ? FILTERED + encodeURIComponent(query.toWellFormed()) : "#";
  if (address !== (location.hash || "#")) history[typed && isTyping ? "replaceState" : "pushState"](null, "", address);
  isTyping = typed;
  if (!typed) byId("filter").value = query;
  filter(query);
  scrollTo(0, 0); // The first matches and their count are at the top.
}

/** Show what the address says, and return the element that it names, if any. */
function followAddress() {
  const query = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  isTyping = false;
  byId("filter").value = query;
  filter(query);
  const target = byId(location.hash.slice(1));
  if (target) unfoldAround(target.querySelector(":scope > details > summary + *") ?? target);
  return target;
}

// Events

// On a page with more items than this, the filter waits for a pause in the typing.
const MANY_ITEMS = 1000;
let pause;

function onInput({ target }) {
  const apply = () => setFilter(target.value, { typed: true });
  clearTimeout(pause);
  if (document.getElementsByClassName("item").length > MANY_ITEMS) pause = setTimeout(apply, 200);
  else apply();
}

function onKey(event) {
  const box = byId("filter");
  if (event.key === "Escape" && box.value) {
    event.preventDefault();
    setFilter("");
  } else if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
    box.select();
  }
}

function onClick(event) {
  const target = event.target.closest("a");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (target.dataset.filter) {
    event.preventDefault();
    setFilter(target.ariaCurrent ? "" : target.dataset.filter);
  } else {
    // Once the browser has followed the link, what it leads to may still be hidden or folded.
    setTimeout(() => followAddress()?.scrollIntoView());
  }
}

function start() {
  const box = byId("filter");
  if (!box) return;
  box.hidden = byId("theme").hidden = false;
  setUpCommands();
  box.addEventListener("input", onInput);
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  addEventListener("popstate", followAddress);
  setUpTheme(byId("theme"));
  followAddress()?.scrollIntoView();
}

document.addEventListener("DOMContentLoaded", start);
