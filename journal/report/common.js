// What the report and `journal ui` both do: copy commands, and keep the theme.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

/** Open the folds that hide an element, and return them. */
function unfoldAround(element) {
  const opened = [];
  for (let inner = element; inner.parentElement; inner = inner.parentElement) {
    const fold = inner.parentElement;
    if (fold.matches("details:not([open])") && !inner.matches("summary")) opened.push(fold);
  }
  for (const fold of opened) fold.open = true;
  return opened;
}

// Commands

async function copy(command) {
  getSelection().selectAllChildren(command);
  // Where the browser refuses, the command stays selected.
  if (await navigator.clipboard?.writeText(command.textContent).then(() => true, () => false)) {
    getSelection().removeAllRanges();
    command.classList.add("copied");
    setTimeout(() => command.classList.remove("copied"), 1500);
  }
}

function setUpCommands() {
  for (const command of all(".command")) Object.assign(command, { tabIndex: 0, role: "button", title: "Copy" });
}

document.addEventListener("click", ({ target }) => target.closest(".command") && copy(target.closest(".command")));
document.addEventListener("keydown", (event) => {
  if ((event.key === "Enter" || event.key === " ") && event.target.matches(".command")) {
    event.preventDefault();
    copy(event.target);
  }
});

// The theme

const THEME = "journal-report-theme";

/** Return what an action on the browser's storage gives, or nothing where storage is turned off. */
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

const takeTheme = () => (root.dataset.theme = withStorage((storage) => storage.getItem(THEME)) ?? "");

function setUpTheme(button) {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches);
  const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME, root.dataset.theme));
    label();
  });
  prefersDark.addEventListener("change", label);
  addEventListener("storage", () => {
    takeTheme();
    label();
  });
  label();
}

takeTheme();
