// Picking a join in the graph of joins.

const frame = /** @type {HTMLElement} */ (document.getElementById("graph"));
const svg = /** @type {SVGSVGElement} */ (frame.querySelector("svg"));
const edges = [...svg.querySelectorAll("a")].filter((link) => link.dataset.ends);

/** Opens a join's panel, or with no id closes it. @param {string} id */
function pick(id) {
  const previous = edges.find((edge) => edge.ariaCurrent);
  for (const edge of edges) edge.ariaCurrent = edge.dataset.join === id ? "true" : null;
  for (const panel of frame.querySelectorAll("aside")) panel.hidden = panel.id !== `join-${id}`;
  const address = new URL(location.href);
  if (id) address.searchParams.set("join", id);
  else address.searchParams.delete("join");
  history.replaceState(null, "", address);
  const edge = edges.find((one) => one.ariaCurrent);
  if (edge) {
    frame.scrollIntoView({ block: "nearest" });
    edge.dispatchEvent(new Event("reveal", { bubbles: true }));
  }
  (document.getElementById(`join-${id}`) ?? previous)?.focus({ preventScroll: true });
}

frame.addEventListener("keydown", (event) => {
  if (event.key === "Escape") pick("");
});

document.addEventListener("click", (event) => {
  const join = /** @type {Element} */ (event.target).closest("a")?.dataset.join;
  if (join !== undefined && !event.defaultPrevented && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    pick(join);
  }
});

// Over a table, only its own joins stand out.
for (const name of ["pointerover", "pointerleave"]) {
  svg.addEventListener(name, (event) => {
    const node = /** @type {Element} */ (event.target).closest("g")?.dataset.node;
    for (const edge of edges) edge.classList.toggle("faded", !!node && !edge.dataset.ends?.split(" ").includes(node));
  });
}
