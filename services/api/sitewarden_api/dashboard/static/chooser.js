// A search that stands in for the menu of websites when there are too many. What is picked goes into that menu.

const field = () => document.querySelector("#website_search");
const list = () => document.querySelector("#website_options");
const menu = () => document.querySelector("#website_id");
const options = () => [...list().querySelectorAll("[data-id]")];
const marked = () => list().querySelector("[aria-selected=true]");
let latest = 0;

function mark(option) {
  marked()?.removeAttribute("aria-selected");
  field().removeAttribute("aria-activedescendant");
  if (!option) return;
  option.ariaSelected = true;
  field().setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

async function open(search) {
  const turn = ++latest;
  const reply = await fetch(`/websites/suggestions?${new URLSearchParams({ search })}`).catch(() => null);
  const found = reply?.ok && !reply.redirected && (await reply.text());
  if (turn !== latest || !found) return;
  list().innerHTML = found;
  const all = menu().querySelector("option[value='']");
  if (all && !search) {
    const option = Object.assign(document.createElement("li"), { id: "website_option_all", role: "option" });
    option.dataset.id = "";
    option.append(all.text);
    list().prepend(option);
  }
  list().hidden = false;
  field().ariaExpanded = true;
  mark(options()[0]);
}

function close() {
  latest++;
  mark(null);
  list().hidden = true;
  field().ariaExpanded = false;
  field().value = menu().value ? menu().selectedOptions[0].text : "";
}

function pick(option) {
  if (!menu().querySelector(`option[value="${option.dataset.id}"]`)) {
    menu().add(new Option(option.firstChild.textContent, option.dataset.id));
  }
  menu().value = option.dataset.id;
  close();
  menu().dispatchEvent(new Event("change", { bubbles: true }));
}

const on = (type, handle) => document.addEventListener(type, (event) => event.target === field() && handle(event));

on("input", () => open(field().value));
on("focusout", close);
on("click", () => {
  if (!list().hidden) return;
  field().select();
  open("");
});
on("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step && (list().hidden || !["Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  if (list().hidden) open("");
  else if (step) mark(options().at((options().indexOf(marked()) + step) % options().length));
  else if (event.key === "Enter" && marked()) pick(marked());
  else close();
});

// On the press, since the field would lose the focus and close the list before a click.
document.addEventListener("mousedown", (event) => {
  if (!event.target.closest("#website_options")) return;
  event.preventDefault();
  const option = event.target.closest("[data-id]");
  if (option) pick(option);
});
