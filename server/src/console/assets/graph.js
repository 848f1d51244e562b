// Panning and zooming the graph, and picking its joins.

/** Below this, labels can't be read, so a larger graph opens on its heart and not whole. */
const READABLE = 0.55;
const [LEAST, MOST] = [0.08, 2.5];
const DRAG_PIXELS = 4;
const STEP = 1.25;
const KEY_PIXELS = 60;
/** With the drawing's own margin, this keeps cards from under the zoom buttons. */
const BUTTON_PIXELS = 34;

const frame = /** @type {HTMLElement} */ (document.getElementById("graph"));
const svg = /** @type {SVGSVGElement} */ (frame.querySelector("svg"));
const edges = [...svg.querySelectorAll("a")].filter((link) => link.dataset.ends);
const { width, height } = svg.viewBox.baseVal;
/** Names this drawing, so that the view outlasts a verdict that reloads the page. */
const drawing = `${location.pathname} ${width} ${height}`;

/** The point of the drawing at the middle of the frame, and the pixels to one of its units. */
let view = { x: width / 2, y: height / 2, scale: 1 };

function show() {
  const [across, down] = [svg.clientWidth / view.scale, svg.clientHeight / view.scale];
  svg.setAttribute("viewBox", `${view.x - across / 2} ${view.y - down / 2} ${across} ${down}`);
}

function fit() {
  const room = svg.clientWidth - 2 * BUTTON_PIXELS;
  view = { x: width / 2, y: height / 2, scale: Math.min(room / width, svg.clientHeight / height, 1.15) };
  show();
}

/** @param {number} right @param {number} down */
function pan(right, down) {
  view.x -= right / view.scale;
  view.y -= down / view.scale;
  show();
}

/** How far a point of the window is from the middle of the frame. @param {number} x @param {number} y */
function offset(x, y) {
  const box = svg.getBoundingClientRect();
  return { right: x - box.left - box.width / 2, down: y - box.top - box.height / 2 };
}

/** Keeps one point where it is. @param {number} factor */
function zoom(factor, { right, down } = { right: 0, down: 0 }) {
  pan(-right, -down);
  view.scale = Math.min(MOST, Math.max(LEAST, view.scale * factor));
  pan(right, down);
}

/** Moves something to the middle, unless it is in sight already. @param {Element} part */
function reveal(part) {
  const box = part.getBoundingClientRect();
  const { right, down } = offset(box.left + box.width / 2, box.top + box.height / 2);
  if (Math.abs(right) > svg.clientWidth * 0.45 || Math.abs(down) > svg.clientHeight * 0.45) pan(-right, -down);
}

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
    reveal(edge);
  }
  (document.getElementById(`join-${id}`) ?? previous)?.focus({ preventScroll: true });
}

/** @type {Map<number, PointerEvent>} */
const pointers = new Map();
let dragged = 0;

svg.addEventListener("pointerdown", (event) => {
  if (event.button === 0) pointers.set(event.pointerId, event);
  dragged = 0;
});
svg.addEventListener("dragstart", (event) => event.preventDefault());
for (const name of /** @type {const} */ (["pointerup", "pointercancel"])) {
  addEventListener(name, (event) => pointers.delete(event.pointerId));
}
addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((one) => one !== event);
  /** @param {PointerEvent} from @param {PointerEvent} to */
  const distance = (from, to) => Math.hypot(to.clientX - from.clientX, to.clientY - from.clientY);
  dragged += distance(last, event);
  if (other) zoom(distance(other, event) / Math.max(distance(other, last), 1), offset(other.clientX, other.clientY));
  else pan(event.clientX - last.clientX, event.clientY - last.clientY);
});

svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(
    Math.exp(-Math.max(-120, Math.min(120, event.deltaY)) / (event.ctrlKey ? 100 : 500)),
    offset(event.clientX, event.clientY),
  );
});

/** @type {Record<string, () => void>} */
const controls = { in: () => zoom(STEP), out: () => zoom(1 / STEP), fit };
/** @type {Record<string, (() => void) | undefined>} */
const keys = {
  ArrowLeft: () => pan(KEY_PIXELS, 0),
  ArrowRight: () => pan(-KEY_PIXELS, 0),
  ArrowUp: () => pan(0, KEY_PIXELS),
  ArrowDown: () => pan(0, -KEY_PIXELS),
  "+": controls.in,
  "=": controls.in,
  "-": controls.out,
  0: fit,
  Escape: () => pick(""),
};

frame.addEventListener("keydown", (event) => {
  const action = keys[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const { join, zoom: control } = /** @type {HTMLElement | null} */ (target.closest("a, button"))?.dataset ?? {};
  // A drag that ends on a link is no click on it.
  if (svg.contains(target) && event.detail > 0 && dragged > DRAG_PIXELS) return event.preventDefault();
  if (control) controls[control]();
  if (join !== undefined && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    pick(join);
  }
});

svg.addEventListener("focusin", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target !== svg && target.matches(":focus-visible")) reveal(target);
});

// Over a table, only its own joins stand out.
for (const name of ["pointerover", "pointerleave"]) {
  svg.addEventListener(name, (event) => {
    const node = /** @type {Element} */ (event.target).closest("g")?.dataset.node;
    for (const edge of edges) edge.classList.toggle("faded", !!node && !edge.dataset.ends?.split(" ").includes(node));
  });
}

addEventListener("pagehide", () => sessionStorage.setItem("graph", JSON.stringify({ drawing, view })));
new ResizeObserver(show).observe(svg);

const kept = JSON.parse(sessionStorage.getItem("graph") ?? "{}");
fit();
if (kept.drawing === drawing) {
  view = kept.view;
} else if (view.scale < READABLE) {
  const heart = /** @type {SVGGElement} */ (svg.querySelector("g")).transform.baseVal[0].matrix;
  /** Keeps the frame filled. @param {number} wanted @param {number} whole @param {number} pixels */
  const within = (wanted, whole, pixels) => {
    const half = Math.min(pixels / READABLE, whole) / 2;
    return Math.min(Math.max(wanted, half), whole - half);
  };
  view = { x: within(heart.e, width, svg.clientWidth), y: within(heart.f, height, svg.clientHeight), scale: READABLE };
}
show();
