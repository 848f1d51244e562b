// What every page adds to its HTML: the tree's branches, live progress, copying, and small comforts.

const BUSY_MILLISECONDS = 600;
const IDLE_MILLISECONDS = 3000;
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
 * @returns {Promise<XMLHttpRequest>}
 */
function load(address) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", address);
    request.responseType = "document";
    request.onloadend = () => resolve(request);
    request.send();
  });
}

/** @param {HTMLElement} twist */
async function toggleBranch(twist) {
  const opens = twist.ariaExpanded !== "true";
  twist.ariaExpanded = String(opens);
  const isLoaded = () => twist.parentElement?.querySelector("ul");
  if (!opens || isLoaded()) return;
  const branch = (await load(twist.dataset.branch ?? "")).response?.querySelector("body > ul");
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

/**
 * Puts a newer version in a region's place, with what was open still open and the focus where it was.
 * @param {Element} region
 * @param {Element} fresh
 */
function refresh(region, fresh) {
  for (const details of fresh.querySelectorAll("details")) {
    const shown = document.getElementById(details.id);
    if (shown instanceof HTMLDetailsElement) details.open = shown.open;
  }
  if (fresh.isEqualNode(region)) return;
  const active = document.activeElement;
  const focused = active?.matches("summary") ? active.parentElement?.id : active?.id;
  region.replaceWith(fresh);
  const same = document.getElementById(focused ?? "");
  (same instanceof HTMLDetailsElement ? same.querySelector("summary") : same)?.focus({ preventScroll: true });
}

/** Keeps a live region up to date, for as long as the daemon marks it as one. */
async function followWork() {
  const live = () => document.querySelector("[data-live]");
  for (let region = live(); region; region = live()) {
    const wait = region.getAttribute("data-live") === "busy" ? BUSY_MILLISECONDS : IDLE_MILLISECONDS;
    await new Promise((resolve) => setTimeout(resolve, wait));
    // What someone is typing must not be replaced.
    if (document.hidden || region.querySelector(".editor")) continue;
    const { status, response } = await load(location.href);
    if (!(response instanceof Document) || status >= 500) {
      toast("The daemon does not answer, so this page may be out of date. Trying again…");
      continue;
    }
    const fresh = response.getElementById(region.id);
    if (!fresh) return location.reload();
    refresh(region, fresh);
  }
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (!button) return;
  const { branch, copy: text } = button.dataset;
  if (branch) toggleBranch(button);
  if (text !== undefined) copy(text);
  if (button.id === "theme") switchTheme();
});

document.addEventListener("input", (event) => {
  const box = /** @type {HTMLInputElement} */ (event.target);
  const wanted = box.value.trim().toLowerCase();
  for (const row of document.getElementById(box.dataset.filter ?? "")?.querySelectorAll("tr") ?? []) {
    row.hidden = row.dataset.name?.toLowerCase().includes(wanted) === false;
  }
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
