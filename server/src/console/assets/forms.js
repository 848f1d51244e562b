// Sending forms: each one once, and without losing what was typed.

/** Whether an editor holds what would be lost by leaving. */
let isUnsaved = false;
let wasClicked = false;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {Promise<XMLHttpRequest>}
 */
function post(form, button) {
  const fields = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => {
    fields.append(name, String(value));
  });
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("X-Requested-With", "XMLHttpRequest");
    request.responseType = "document";
    request.onloadend = () => resolve(request);
    request.send(fields);
  });
}

/** Why a form was not saved, if it did not come back either. @param {XMLHttpRequest} request */
function reason({ status, statusText, response }) {
  if (status === 0) return "The daemon does not answer. Try again when it is back.";
  if (status === 401) return "You are signed out. Sign in again in another tab, and then save here.";
  const said = response?.querySelector("main [role=alert], main .empty p")?.textContent;
  return said ? `${said}.` : `The daemon answered: ${status} ${statusText}.`;
}

/** @param {HTMLFormElement} form @param {string} words */
function complain(form, words) {
  const notice = document.createElement("p");
  notice.className = "notice bad unsent";
  notice.role = "alert";
  notice.textContent = `${words} What you typed is still here.`;
  form.querySelector(".unsent")?.remove();
  form.querySelector("footer")?.before(notice);
  notice.scrollIntoView({ block: "nearest" });
}

/**
 * Sends an editor without leaving the page, so that its text is still there if that fails.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const focused = document.activeElement;
  const sent = post(form, button);
  form.inert = true;
  const request = await sent;
  const next = request.getResponseHeader("Location");
  if (next) {
    isUnsaved = false;
    return location.assign(next);
  }
  /** @type {HTMLElement | null | undefined} */
  const main = request.response?.querySelector("main:has(.editor)");
  if (!main) {
    form.inert = false;
    if (focused instanceof HTMLElement) focused.focus();
    return complain(form, reason(request));
  }
  // It came back, with an item more or fewer or with its mistakes marked.
  isUnsaved = true;
  document.querySelector("main")?.replaceWith(main);
  main.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
  /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus();
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.matches(".editor")) return;
  event.preventDefault();
  if (!form.inert) send(form, event.submitter);
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  // "Cancel" is the one way to leave unasked.
  if (target.closest(".editor footer a") && !event.ctrlKey && !event.metaKey && !event.shiftKey) isUnsaved = false;
  // The second click of a double click may land on the page that the first one led to.
  const isRepeated = event.detail > 1;
  if (isRepeated && !wasClicked) event.preventDefault();
  wasClicked = true;
  const button = target.closest("button");
  if (button?.form?.method !== "post" || event.defaultPrevented) return;
  if (isRepeated || (button.dataset.confirm && !confirm(button.dataset.confirm))) event.preventDefault();
});

document.addEventListener("input", (event) => {
  isUnsaved ||= /** @type {Element} */ (event.target).closest(".editor") !== null;
});

addEventListener("beforeunload", (event) => {
  if (isUnsaved) event.preventDefault();
});

// Going back may show the page just as it was left.
addEventListener("pageshow", () => document.querySelector(".editor")?.removeAttribute("inert"));
