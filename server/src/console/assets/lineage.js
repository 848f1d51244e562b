// Tracing a path through the graph of lineage, finding a card in it, and closing an edge's panel.

const frame = /** @type {HTMLElement} */ (document.getElementById("graph"));
const svg = /** @type {SVGSVGElement} */ (frame.querySelector("svg"));
const wires = [...svg.querySelectorAll("a")].filter((link) => link.dataset.from);
const cards = [...svg.querySelectorAll("g")];

/** A port is a card, `3`, or one of its rows, `3.1`. */
const cardOf = (port = "") => port.split(".")[0];

/** Whether a path that has come to one port goes on from another. @param {string} port @param {string} other */
const meets = (port, other) => port === other || port === cardOf(other) || other === cardOf(port);

/**
 * The wires that a port leads to, one after another.
 * @param {string} start
 * @param {"from" | "to"} near
 * @param {"from" | "to"} far
 */
function follow(start, near, far) {
  const ports = new Set([start]);
  const found = [];
  for (const port of ports) {
    for (const wire of wires.filter((one) => meets(port, one.dataset[near] ?? ""))) {
      found.push(wire);
      ports.add(wire.dataset[far] ?? "");
    }
  }
  return found;
}

/** @type {string | undefined} */
let traced;

/** Fades all but what flows into and out of the card or the row that holds a part. @param {Element | null} part */
function trace(part) {
  const port = part?.closest("[data-port]")?.getAttribute("data-port") ?? undefined;
  if (port === traced) return;
  traced = port;
  const path = new Set(port ? [...follow(port, "from", "to"), ...follow(port, "to", "from")] : []);
  const lit = new Set([port, ...[...path].flatMap((wire) => [wire.dataset.from, wire.dataset.to])].map(cardOf));
  for (const wire of wires) {
    wire.classList.toggle("traced", path.has(wire));
    wire.classList.toggle("faded", !!port && !path.has(wire));
  }
  for (const card of cards) card.classList.toggle("faded", !!port && !lit.has(card.dataset.port ?? ""));
}

svg.addEventListener("pointermove", (event) => {
  if (!event.buttons) trace(/** @type {Element} */ (event.target));
});
svg.addEventListener("pointerleave", () => trace(null));
document.addEventListener("keyup", (event) => {
  if (event.key === "Tab") trace(document.activeElement);
});

/** @param {Element | undefined} part */
const reveal = (part) => part?.dispatchEvent(new Event("reveal", { bubbles: true }));

const finder = document.getElementById("find-card");
const tally = document.getElementById("found-cards");
if (finder instanceof HTMLInputElement && tally) {
  /** @type {SVGGElement[]} */
  let found = [];
  let current = 0;
  const showMatch = () => {
    const words = found.length ? `${current + 1} of ${found.length}` : "Not drawn";
    tally.textContent = finder.value.trim() ? words : "";
    reveal(found[current]);
    trace(found[current] ?? null);
  };
  finder.hidden = false;
  finder.addEventListener("input", () => {
    const wanted = finder.value.trim().toLowerCase();
    found = cards.filter((card) => wanted && card.dataset.name?.toLowerCase().includes(wanted));
    for (const card of cards) card.classList.toggle("found", found.includes(card));
    current = 0;
    showMatch();
  });
  finder.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !found.length) return;
    current = (current + 1) % found.length;
    showMatch();
  });
}

const panel = frame.querySelector("aside");
const picked = wires.find((wire) => wire.ariaCurrent);
if (panel && picked) {
  const close = () => {
    const address = new URL(location.href);
    address.searchParams.delete("edge");
    history.replaceState(null, "", address);
    panel.remove();
    picked.ariaCurrent = null;
    /** @type {HTMLElement | null} */ (document.querySelector("[data-picked]"))?.focus({ preventScroll: true });
  };
  frame.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && panel.isConnected) close();
  });
  panel.querySelector("[data-close]")?.addEventListener("click", (event) => {
    event.preventDefault();
    close();
  });
  // The panel is on the right, where it would most often hide the card that the wire leads to.
  reveal(picked);
  reveal(cards.find((card) => card.dataset.port === cardOf(picked.dataset.to)));
}
