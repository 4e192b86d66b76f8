// Keeps a screen of `journal ui` current, and sends its buttons and forms. It follows common.js.

const POLL = 1000;
const TIME_TO_UNDO = 20_000;
const OFFLINE = "The journal cannot be reached. Is `journal ui` still running?";
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
const parameter = (name) => new URLSearchParams(location.search).get(name);
const isInSight = (element) => element.getBoundingClientRect().bottom > document.querySelector(".top").offsetHeight;

// Taking in a newer copy of the screen

/** Make an element like its newer copy. What is the same is left alone, with its folds, selection and focus. */
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-kept") || fresh.matches("template") || old.isEqualNode(fresh)) return;
  if (old.matches(".reader")) keepOtherTurns(old, fresh);
  const isOwn = (name) => ["open", "tabindex"].includes(name) || old.matches(".command");
  for (const name of old.getAttributeNames()) if (!isOwn(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (!isOwn(name)) old.setAttribute(name, value);
  const key = (node) => node.id || node.dataset?.ref || node.nodeName;
  const unused = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((node) => [unused.get(key(node))?.shift(), node]);
  for (const node of [...unused.values()].flat()) node.remove();
  pairs.forEach(([kept, node], place) => {
    if (old.childNodes[place] !== (kept ?? node)) old.insertBefore(kept ?? node, old.childNodes[place] ?? null);
    if (kept) morph(kept, node);
  });
}

/** A newer reader has one stretch of turns. Give it stand-ins for the loaded turns beyond its ends. */
function keepOtherTurns(old, fresh) {
  const stretch = fresh.querySelector("#turns");
  const at = (turn) => Number(turn?.dataset.at);
  const [first, last] = [at(stretch.firstChild), at(stretch.lastChild)];
  const others = all(".turn", old).filter((turn) => !stretch.querySelector(`#${turn.id}`));
  const standIn = (element) => Object.assign(document.createElement("template"), { id: element.id });
  const sides = { earlier: (turn) => at(turn) <= first, later: (turn) => at(turn) >= last };
  for (const [side, isBeyond] of Object.entries(sides)) {
    const link = fresh.querySelector(`#${side}`);
    const beyond = link.firstChild ? others.filter(isBeyond) : [];
    stretch[side === "earlier" ? "prepend" : "append"](...beyond.map(standIn));
    if (beyond.length) link.replaceWith(standIn(link));
  }
}

/** Make a change to the page, and keep what is being read where it is. */
function withoutMoving(change) {
  const blocks = all(".turn :is(p, pre, summary), .item");
  const start = blocks.findIndex((one) => isInSight(one) && one.checkVisibility());
  const marks = start < 0 || (scrollY === 0 && !byId("turns")) ? [] : blocks.slice(start, start + 20);
  const tops = marks.map((one) => one.getBoundingClientRect().top);
  change();
  const place = marks.findIndex((one) => one.checkVisibility());
  if (place >= 0) scrollBy(0, marks[place].getBoundingClientRect().top - tops[place]);
}

let loading = Promise.resolve();

/**
 * Fetch the screen again, in the reader around a turn, and take it in. One load follows another.
 * Return whether it came. If a person waits for it, they are told why it did not.
 */
function load(around, { orLeave = false, isAwaited = false } = {}) {
  const fail = (why) => (isAwaited && announce(false, plainNotice(why)), false);
  const run = async () => {
    const address = new URL(location);
    const asked = location.href;
    if (around) address.searchParams.set("around", around);
    // The list's first conversation may by now be another than the one that is being read.
    if (byId("turns")) address.searchParams.set("ref", byId("turns").dataset.conversation);
    const response = await fetch(address);
    const fresh = parsed(await response.text());
    if (asked !== location.href) return true;
    if (response.status === 404 && orLeave) return leave().then(() => true);
    if (!response.ok) return fail((fresh.querySelector(".empty p") ?? fresh.body).textContent);
    // A phone stays with the list or the reader.
    const split = fresh.querySelector(".split");
    if (split) split.className = document.querySelector(".split")?.className ?? split.className;
    else document.title = fresh.title;
    withoutMoving(() => morph(byId("main"), fresh.getElementById("main")));
    setUpCommands();
    watchTheEnd();
    return true;
  };
  loading = loading.then(run).catch(() => fail(OFFLINE));
  return loading;
}

/** What was shown is gone. Show the rest of the conversation or of the list, if there is any, and else the start. */
async function leave() {
  const address = new URL(location);
  let response = await fetch(address);
  for (const name of byId("turns") ? ["turn", "from", "ref"] : []) {
    if (response.status !== 404) break;
    address.searchParams.delete(name);
    response = await fetch(address);
  }
  if (response.status === 404) response = await fetch(document.querySelector(".top > nav a").href);
  history.replaceState(null, "", response.url);
  const fresh = parsed(await response.text());
  document.title = fresh.title;
  for (const part of ["main", ".top > nav"]) document.querySelector(part).replaceWith(fresh.querySelector(part));
  setUpCommands();
  watchTheEnd();
}

/** Load the turns in sight again, and the last ones if the reader has come that far. Return whether they came. */
async function refresh() {
  const turns = all(".turn");
  const reading = turns.findIndex(isInSight);
  // A stretch starts two turns before the one that is asked for.
  const hasCome = await load((turns[Math.max(reading, 2)] ?? turns.at(-1))?.id, { orLeave: true });
  const isAtTheEnd = turns.length - reading > 5 && !byId("later")?.firstChild;
  return hasCome && isAtTheEnd ? load(all(".turn").at(-1)?.id) : hasCome;
}

const nearTheEnd = new IntersectionObserver(
  (seen) => seen.filter((one) => one.isIntersecting).forEach(({ target }) => load(target.dataset.around)),
  { rootMargin: "1500px" },
);

function watchTheEnd() {
  nearTheEnd.disconnect();
  all("#later a").forEach((link) => nearTheEnd.observe(link));
}

/** Ask whether the journal has changed since the stamp that was last seen, now and from now on. */
async function poll(seen) {
  const started = performance.now();
  if (!document.hidden) {
    const project = new URLSearchParams({ project: parameter("project") ?? "" });
    const response = await fetch(`./changes?${project}`, { method: "POST" }).catch(() => null);
    if (byId("offline")) byId("offline").hidden = Boolean(response) && response.status !== 403;
    // Results that changed under the pointer would open the wrong one.
    const stamp = response?.ok && !byId("filters") ? await response.text().catch(() => seen) : seen;
    if (stamp !== seen && (await refresh())) seen = stamp;
  }
  // A slow screen is fetched less often.
  setTimeout(poll, POLL + 3 * (performance.now() - started), seen);
}

// Buttons and forms

const plainNotice = (textContent) => Object.assign(document.createElement("div"), { textContent });

/** Send a request, and return whether it was granted and the notice or form that it was answered with. */
async function ask(address, body) {
  try {
    const response = await fetch(address, body && { method: "POST", body: new URLSearchParams(body) });
    const text = await response.text();
    const isHtml = response.headers.get("Content-Type").startsWith("text/html");
    return [response.ok, isHtml ? parsed(text).body.firstChild : plainNotice(text)];
  } catch {
    return [false, plainNotice(OFFLINE)];
  }
}

let fading;

function announce(isDone, notice) {
  const toast = byId("toast");
  toast.replaceChildren(notice);
  toast.classList.toggle("failing", !isDone);
  clearTimeout(fading);
  const time = toast.querySelector("button") ? TIME_TO_UNDO : 6000 + 60 * toast.textContent.length;
  if (isDone) fading = setTimeout(() => toast.replaceChildren(), time);
}

/** Show what an action has changed. If that takes the focus away, it goes to the next item. */
async function settle(notice, from) {
  const item = from?.closest(".item, .turn");
  const place = stops().indexOf(item);
  const beside = item?.matches(".turn") && (item.previousElementSibling ?? item.nextElementSibling);
  await (beside ? load(beside.id) : refresh());
  announce(true, notice);
  const saved = byId(notice.querySelector("[data-ref]")?.dataset.ref);
  if (saved) focusOn(saved, "nearest");
  else if (item && !item.contains(document.activeElement)) focusOn(stops()[place] ?? stops().at(-1), "nearest");
}

/** Do something for a button or a form, unless it is being done already. */
async function once(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  await action();
  element.ariaBusy = null;
}

async function press(button) {
  const [isDone, notice] = await ask(button.dataset.post, button.value ? { command: button.value } : {});
  if (isDone) return settle(notice, button);
  await refresh();
  announce(false, notice);
}

// The forms that have an edit in them, by their address.
const drafts = new Map();
const openers = new WeakMap();

function showForm(form) {
  const dialog = document.querySelector("dialog");
  dialog.replaceChildren(form);
  dialog.showModal();
}

async function openDialog(button) {
  const address = button.dataset.dialog;
  const [isThere, form] = drafts.has(address) ? [true, drafts.get(address)] : await ask(address);
  if (!isThere) return announce(false, form);
  form.oninput = () => drafts.set(address, form);
  openers.set(form, button);
  showForm(form);
}

function discard(form) {
  drafts.delete(openers.get(form).dataset.dialog);
  form.closest("dialog")?.close();
}

async function send(form) {
  const [isDone, notice] = await ask(form.action, new FormData(form));
  if (isDone) {
    discard(form);
    return settle(notice, openers.get(form));
  }
  if (notice.dataset.seen) form.elements.seen.value = notice.dataset.seen;
  // It may have been closed while the journal was busy.
  if (form.checkVisibility()) form.querySelector(".problem").replaceChildren(notice);
  else announce(false, notice);
}

/** Have the browser ask before an edit is left behind, and show the edit. */
function onLeaving(event) {
  if (!drafts.size) return;
  if (!document.querySelector("dialog").open) showForm([...drafts.values()].at(-1));
  event.preventDefault();
}

// Search

let pause;
// A marked word that someone said, and not one of a label or a preview.
const FOUND = "mark:not(.echo mark, .meta mark, .actions mark)";

/** Show the results for the box and the filters as they now are, and return when they are shown. */
function search() {
  clearTimeout(pause);
  const query = new URLSearchParams([...new FormData(byId("search"))].filter(([, value]) => value));
  if (!byId("filters")) return location.assign(`./search?${query}`);
  history.replaceState(null, "", `./search?${query}`);
  return load(null, { isAwaited: true });
}

/** Bring a turn or a record into sight, at the passage that has most of the marked words. */
function showTarget() {
  const target = byId(parameter("turn"));
  const blocks = all("p, pre, td, summary", target ?? byId("turns") ?? byId("record") ?? document.head);
  const words = (block) => new Set(all(FOUND, block).map((mark) => mark.textContent.toLowerCase()));
  const [best] = blocks.map((block) => [block, words(block).size]).filter(([, size]) => size).sort((a, b) => b[1] - a[1]);
  if (best) unfoldAround(best[0].matches("summary") ? best[0].nextSibling : best[0]);
  if (performance.getEntriesByType("navigation")[0].type !== "navigate") return;
  if (target) focusOn(target, "start");
  const mark = best?.[0].querySelector(FOUND);
  if (mark?.getBoundingClientRect().bottom > innerHeight * 0.8) mark.scrollIntoView({ block: "center" });
}

// Keys

const stops = () => all("main :is(.turn, .item)").filter((one) => one.checkVisibility());

function focusOn(stop, block) {
  if (!stop) return;
  unfoldAround(stop);
  const focused = stop.querySelector(":scope > a.found, :scope > .row > summary") ?? Object.assign(stop, { tabIndex: -1 });
  focused.focus({ preventScroll: true });
  stop.scrollIntoView({ block });
}

function step(by) {
  const every = stops();
  const current = every.findIndex((one) => one.contains(document.activeElement));
  const next = every[current < 0 ? every.findIndex(isInSight) : current + by];
  if (next) focusOn(next, next.matches(".turn") ? "start" : "nearest");
  else if (by < 0) document.querySelector("#earlier a")?.click();
}

function openBeside(by) {
  const links = all("#shelf > a");
  links[links.findIndex((link) => link.ariaCurrent) + by]?.click();
}

const KEYS = {
  "/": () => (byId("q")?.focus(), byId("q")?.select()),
  "?": () => byId("keys").togglePopover(),
  a: () => document.querySelector(".add")?.click(),
  u: () => document.querySelector("#toast button")?.click(),
  j: () => step(1),
  k: () => step(-1),
  "]": () => openBeside(1),
  "[": () => openBeside(-1),
  ...Object.fromEntries([1, 2, 3, 4, 5].map((number) => [number, () => all(".top > nav a")[number - 1]?.click()])),
};

function onKey(event) {
  const { key, target } = event;
  const hasModifier = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (target.closest("dialog")) {
    if (key === "Enter" && hasModifier && target.form?.querySelector(".primary")) target.form.requestSubmit();
  } else if (key === "Escape") {
    document.querySelector("details.project")?.removeAttribute("open");
    byId("toast").replaceChildren();
    if (target.id === "q") target.blur();
  } else if (target.id === "q" && key === "ArrowDown") {
    event.preventDefault();
    focusOn(document.querySelector(".hit"), "nearest");
  } else if (KEYS[key] && !hasModifier && !event.altKey && !target.matches("input, select, textarea")) {
    event.preventDefault();
    KEYS[key]();
  }
}

function onClick(event) {
  if (!event.target.closest(".project")) document.querySelector("details.project")?.removeAttribute("open");
  const target = event.target.closest("a, button, #toast");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const { post, dialog, close, around, inPlace } = target.dataset;
  // By the second click of a double one, the next item's button may lie under the pointer.
  if (post && event.detail > 1) return;
  if (post) once(target, () => press(target));
  else if (dialog) once(target, () => openDialog(target));
  else if (close === "") discard(target.form);
  else if (target.id === "toast") target.replaceChildren();
  else if (around || inPlace === "") {
    event.preventDefault();
    if (!around) history.replaceState(null, "", target.href);
    load(around, { isAwaited: true });
  } else if (target.matches("main a")) {
    history.replaceState({ left: target.getAttribute("href") }, "");
    if (target.matches("#shelf .talk")) withStorage(() => (sessionStorage.shelf = byId("shelf").scrollTop));
  }
}

function onSubmit(event) {
  event.preventDefault();
  const form = event.target;
  if (form.id === "search") search()?.then(() => focusOn(document.querySelector(".hit"), "nearest"));
  else once(form, () => send(form));
}

function onInput({ target }) {
  if (target.form?.id !== "search" || !byId("filters")) return;
  clearTimeout(pause);
  pause = setTimeout(search, target.matches("select, [type=checkbox]") ? 0 : 250);
}

function showShelf() {
  const shelf = byId("shelf");
  const current = shelf?.querySelector("[aria-current]");
  if (!current) return;
  shelf.scrollTop = withStorage(() => sessionStorage.shelf) ?? 0;
  const top = current.offsetTop - shelf.scrollTop;
  if (top < 0 || top + current.offsetHeight > shelf.clientHeight) shelf.scrollTop += top - shelf.clientHeight / 3;
}

function start() {
  if (byId("theme")) setUpTheme(byId("theme"));
  setUpCommands();
  showShelf();
  showTarget();
  watchTheEnd();
  all(".sorts [aria-current]").forEach((tab) => (tab.parentElement.scrollLeft = tab.offsetLeft - 80));
  // After Back, the keys go on from the link that was followed.
  const left = all("main a").find((link) => link.getAttribute("href") === history.state?.left);
  if (left) left.focus({ preventScroll: true });
  else if (byId("filters")) (document.querySelector("a.found") ?? byId("q")).focus({ preventScroll: true });
  poll(byId("main").dataset.stamp);
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
document.addEventListener("submit", onSubmit);
document.addEventListener("input", onInput);
addEventListener("beforeunload", onLeaving);
document.addEventListener("DOMContentLoaded", start);
