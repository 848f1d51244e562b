// Panning and zooming a graph. Another script brings a part into sight by sending it the event `reveal`.

const [LEAST, MOST] = [0.08, 2.5];
const DRAG_PIXELS = 4;
const STEP = 1.25;
const KEY_PIXELS = 60;
/** With the drawing's own margin, this keeps cards from under the zoom buttons. */
const BUTTON_PIXELS = 34;

const frame = /** @type {HTMLElement} */ (document.getElementById("graph"));
const svg = /** @type {SVGSVGElement} */ (frame.querySelector("svg"));
/** Below this, labels can't be read, so a larger graph opens on its heart and not whole. */
const READABLE = Number(svg.dataset.readable ?? 0.55);
const { width, height } = svg.viewBox.baseVal;
/** Names this drawing, so that the view outlasts a verdict or a pick that reloads the page. */
const drawing = `${location.pathname} ${width} ${height} ${svg.childElementCount}`;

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

/** Moves something to the middle of what no panel covers, unless it is in sight already. @param {Element} part */
function reveal(part) {
  const panel = frame.querySelector("aside:not([hidden])")?.clientWidth ?? 0;
  // On a narrow screen there is no room beside a panel.
  const covered = panel < svg.clientWidth * 0.6 ? panel : 0;
  const box = part.getBoundingClientRect();
  const { right, down } = offset(box.left + box.width / 2 + covered / 2, box.top + box.height / 2);
  const isBeside = Math.abs(right) > (svg.clientWidth - covered - box.width) / 2;
  if (isBeside || Math.abs(down) > svg.clientHeight * 0.45) pan(-right, -down);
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
};

frame.addEventListener("keydown", (event) => {
  const action = keys[event.key];
  // In a panel, the arrows scroll.
  const isInPanel = /** @type {Element} */ (event.target).closest("aside");
  if (!action || isInPanel || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

frame.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  // A drag that ends on a link is no click on it.
  if (svg.contains(target) && event.detail > 0 && dragged > DRAG_PIXELS) event.preventDefault();
  const control = target.closest("button")?.dataset.zoom;
  if (control) controls[control]();
});

svg.addEventListener("reveal", (event) => reveal(/** @type {Element} */ (event.target)));
svg.addEventListener("focusin", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target !== svg && target.matches(":focus-visible")) reveal(target);
});

addEventListener("pagehide", () => sessionStorage.setItem("graph", JSON.stringify({ drawing, view })));
new ResizeObserver(show).observe(svg);

const kept = JSON.parse(sessionStorage.getItem("graph") ?? "{}");
fit();
if (kept.drawing === drawing) {
  view = kept.view;
} else if (view.scale < READABLE) {
  const heart = /** @type {SVGGElement} */ (svg.querySelector("[data-heart]") ?? svg.querySelector("g"));
  const [corner, size] = [heart.transform.baseVal[0].matrix, heart.getBBox()];
  /** Keeps the frame filled. @param {number} wanted @param {number} whole @param {number} pixels */
  const within = (wanted, whole, pixels) => {
    const half = Math.min(pixels / READABLE, whole) / 2;
    return Math.min(Math.max(wanted, half), whole - half);
  };
  const x = within(corner.e + size.width / 2, width, svg.clientWidth);
  view = { x, y: within(corner.f + size.height / 2, height, svg.clientHeight), scale: READABLE };
}
show();
