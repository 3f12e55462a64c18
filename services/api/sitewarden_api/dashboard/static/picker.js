// Picks an element of the stored page. No script runs in its frame, and some browsers deliver no events there either,
// so a pane of glass lies over it and takes the pointer and the keys. The server names what was picked.

const [frame, glass, form, field] = ["copy", "glass", "rule", "selector"].map((id) => document.getElementById(id));
const ELEMENTS = "body [data-sw]";
const TAP_PIXELS = 8;
const KEYS = { ArrowLeft: "wider", ArrowRight: "narrower", ArrowUp: "previous", ArrowDown: "next" };
let picked = null;
let narrower = [];
let latest = 0;
let waiting;
let drag = null;

// An element of the page may hide a property of its document or form by its name, so these come from the prototypes.
const all = (selector) => [...Document.prototype.querySelectorAll.call(frame.contentDocument, selector)];
const parentOf = (element) => Reflect.get(Node.prototype, "parentElement", element);
const call = (element, method, ...values) => Element.prototype[method].apply(element, values);
const placeOf = (element) => call(element, "getAttribute", "data-sw");
const isShown = (element) => call(element, "checkVisibility", { visibilityProperty: true });

function mark(name, elements) {
  for (const element of all(`[${name}]`)) call(element, "removeAttribute", name);
  for (const element of elements) call(element, "setAttribute", name, "");
}

function numbered(element) {
  while (element && placeOf(element) === null) element = parentOf(element);
  return element?.localName === "html" ? null : element;
}

function under(event) {
  const { left, top } = frame.getBoundingClientRect();
  const element = Document.prototype.elementFromPoint.call(frame.contentDocument, event.clientX - left, event.clientY - top);
  return numbered(element && (call(element, "closest", "svg") ?? element));
}

/** Shows what the server makes of an element or a selector. */
async function ask(query) {
  const turn = ++latest;
  const reply = await fetch(`${form.action}?${new URLSearchParams(query)}`).catch(() => null);
  const page = new DOMParser().parseFromString((await reply?.text().catch(() => "")) ?? "", "text/html");
  if (turn !== latest) return;
  const [matches, fresh] = [document, page].map((each) => each.getElementById("matches"));
  if (!fresh) return void (matches.textContent = "Sitewarden did not answer. Load the page again.");
  if ("element" in query) field.value = fresh.dataset.selector;
  matches.replaceChildren(...fresh.childNodes);
  const places = new Set(fresh.dataset.elements.split(" "));
  const elements = all("[data-sw]").filter((element) => places.has(placeOf(element)));
  mark("data-sw-match", elements);
  if (!("element" in query)) picked = elements[0] ?? null;
  const effect = page.getElementById("effect");
  document.getElementById("effect").replaceWith(effect);
  if (!effect.hidden) effect.focus();
}

function askSoon(query, milliseconds) {
  latest++;
  clearTimeout(waiting);
  waiting = setTimeout(ask, milliseconds, query);
}

function pick(element, trail = []) {
  if (!element) return;
  [picked, narrower] = [element, trail];
  mark("data-sw-match", [element]);
  // Until the new selector is there, the old one must not be saved for it.
  field.value = "";
  askSoon({ element: placeOf(element) }, 80);
}

const holdsContent = (element) =>
  call(element, "matches", "img, svg, input, select, textarea") ||
  [...Reflect.get(Node.prototype, "childNodes", element)].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());

function beside(side) {
  const candidates = all(ELEMENTS).filter((element) => holdsContent(element) && isShown(element));
  if (!picked) return candidates[0];
  const place = Number(placeOf(picked));
  return side > 0
    ? candidates.find((element) => Number(placeOf(element)) > place)
    : candidates.findLast((element) => Number(placeOf(element)) < place);
}

function step(name) {
  picked ??= all("[data-sw-match]")[0];
  if (!picked || name === "next") pick(beside(1));
  else if (name === "previous") pick(beside(-1));
  else if (name === "wider") pick(numbered(parentOf(picked)), [...narrower, picked]);
  else pick(narrower.at(-1) ?? [...call(picked, "querySelectorAll", "[data-sw]")].find(isShown), narrower.slice(0, -1));
  if (picked) call(picked, "scrollIntoView", { block: "nearest", inline: "nearest", behavior: "instant" });
}

/** Scrolls the innermost part that can go that way, as the browser would without the glass. */
function scroll(element, left, top) {
  for (; element; element = parentOf(element)) {
    if (!/auto|scroll/.test(getComputedStyle(element).overflow)) continue;
    const before = [element.scrollLeft, element.scrollTop].join();
    call(element, "scrollBy", { left, top, behavior: "instant" });
    if ([element.scrollLeft, element.scrollTop].join() !== before) return;
  }
  const before = frame.contentWindow.scrollY;
  frame.contentWindow.scrollBy({ left, top, behavior: "instant" });
  if (frame.contentWindow.scrollY === before) scrollBy(0, top);
}

glass.addEventListener("wheel", (event) => {
  if (event.ctrlKey) return;
  event.preventDefault();
  scroll(under(event), event.deltaX, event.deltaY);
});

glass.addEventListener("pointerdown", (event) => {
  drag = { from: under(event), x: event.clientX, y: event.clientY, moved: 0 };
});

glass.addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse") return mark("data-sw-hover", [under(event)].filter(Boolean));
  if (!drag) return;
  const [left, top] = [drag.x - event.clientX, drag.y - event.clientY];
  drag = { ...drag, x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(left, top) };
  scroll(drag.from, left, top);
});

glass.addEventListener("pointerup", (event) => {
  if (drag?.moved < TAP_PIXELS && event.button === 0) pick(drag.from);
  drag = null;
});

glass.addEventListener("pointerleave", () => mark("data-sw-hover", []));

glass.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || !(event.key in KEYS || event.key === "Enter")) return;
  event.preventDefault();
  if (event.key === "Enter") field.focus();
  else step(KEYS[event.key]);
});

for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => step(button.dataset.step));
}

field.addEventListener("input", () => {
  narrower = [];
  askSoon({ selector: field.value }, 300);
});

form.addEventListener("change", ({ target }) => {
  // On the other pages, a rule to watch only this element would leave nothing.
  if (target.value === "only") form.elements.scope.value = "page";
  if (target.type === "radio") document.getElementById("effect").hidden = true;
});

form.addEventListener("submit", (event) => {
  if (event.submitter?.name !== "preview") return;
  event.preventDefault();
  askSoon({ selector: field.value, list: form.elements.list.value, scope: form.elements.scope.value, preview: true }, 0);
});
