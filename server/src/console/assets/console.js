// What every page adds to its HTML: the tree's branches, live progress, copying, and small comforts.

const POLL_MILLISECONDS = 600;
const TOAST_MILLISECONDS = 3500;

/** @type {number | undefined} */
let toastTimer;

/** @param {string} words */
function toast(words) {
  const box = /** @type {HTMLElement} */ (document.getElementById("toast"));
  box.textContent = words;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), TOAST_MILLISECONDS);
}

/**
 * The policy lets no script turn text into markup, so the browser parses a page as it loads it.
 * @param {string} address
 * @returns {Promise<Document | null>}
 */
function load(address) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", address);
    request.responseType = "document";
    request.onloadend = () => resolve(request.status === 200 ? request.response : null);
    request.send();
  });
}

/** @param {HTMLElement} twist */
async function toggleBranch(twist) {
  const opens = twist.ariaExpanded !== "true";
  twist.ariaExpanded = String(opens);
  const isLoaded = () => twist.parentElement?.querySelector("ul");
  if (!opens || isLoaded()) return;
  const branch = (await load(twist.dataset.branch ?? ""))?.querySelector("body > ul");
  if (!branch) {
    twist.ariaExpanded = "false";
    toast("That could not be loaded. Reload the page to see why.");
  } else if (!isLoaded()) {
    twist.parentElement?.append(branch);
  }
}

/** @param {string} text */
function copy(text) {
  // Over plain HTTP there is no `navigator.clipboard`, but this works everywhere.
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  toast(document.execCommand("copy") ? "Copied" : "The browser did not allow copying");
  document.removeEventListener("copy", supply);
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme;
  // Going back to the system's theme follows it from then on.
  // biome-ignore lint/suspicious/noDocumentCookie: over plain HTTP there is no cookie store
  document.cookie = `tributary-theme=${theme}; path=/; samesite=lax; max-age=${theme === system ? 0 : 31536000}`;
}

/** Keeps a region that tells of work under way up to date, until the work is done. */
async function followWork() {
  const live = () => document.querySelector("[data-live]");
  for (let region = live(); region; region = live()) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    // What someone is typing must not be replaced.
    if (document.hidden || region.querySelector(".editor")) continue;
    const page = await load(location.href);
    if (!page) {
      toast("The daemon does not answer. Trying again…");
      continue;
    }
    const fresh = page.getElementById(region.id);
    if (!fresh) return location.reload();
    if (fresh.isEqualNode(region)) continue;
    const focused = document.activeElement?.id;
    region.replaceWith(fresh);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (!button) return;
  const { branch, copy: text, confirm: question } = button.dataset;
  if (branch) toggleBranch(button);
  if (text !== undefined) copy(text);
  if (question && !confirm(question)) event.preventDefault();
  if (button.id === "theme") switchTheme();
});

document.addEventListener("input", (event) => {
  const box = /** @type {HTMLInputElement} */ (event.target);
  const wanted = box.value.trim().toLowerCase();
  for (const row of document.getElementById(box.dataset.filter ?? "")?.querySelectorAll("tr") ?? []) {
    row.hidden = row.dataset.name?.toLowerCase().includes(wanted) === false;
  }
});

/** Whether an editor holds what would be lost by leaving. */
let isUnsaved = false;
/** @param {Event} event */
const isOfEditor = (event) => /** @type {Element} */ (event.target).closest(".editor") !== null;
document.addEventListener("input", (event) => {
  isUnsaved ||= isOfEditor(event);
});
for (const name of ["submit", "click"]) {
  document.addEventListener(name, (event) => {
    const isLeaving = name === "submit" || event.target instanceof HTMLAnchorElement;
    isUnsaved &&= !(isLeaving && isOfEditor(event));
  });
}
addEventListener("beforeunload", (event) => {
  if (isUnsaved) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).closest("input, textarea, select");
  const search = document.querySelector("input#q");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey && search instanceof HTMLInputElement) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

const address = new URL(location.href);
if (address.searchParams.has("done")) {
  toast(document.getElementById("toast")?.textContent ?? "");
  address.searchParams.delete("done");
}
// Also of a form that came back, so that going back to it does not ask to send it again.
history.replaceState(null, "", address);

const side = document.querySelector(".side");
const current = side?.querySelector("[aria-current]");
if (side && current) {
  side.scrollTop = current.getBoundingClientRect().top - side.getBoundingClientRect().top - side.clientHeight * 0.7;
}

followWork();
