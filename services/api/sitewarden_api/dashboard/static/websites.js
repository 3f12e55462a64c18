// Selecting websites in their list.

const boxes = () => [...document.querySelectorAll("input[name=ids]")];
let last;

document.addEventListener("click", ({ target, shiftKey }) => {
  if (!target.matches("input[name=ids], #whole-page, #everything")) return;
  const [whole, everything] = ["whole-page", "everything"].map((id) => document.getElementById(id));
  let range = boxes();
  if (target.name === "ids") {
    const ends = [target, shiftKey && last?.isConnected ? last : target].map((box) => range.indexOf(box));
    range = range.slice(Math.min(...ends), Math.max(...ends) + 1);
    last = target;
  }
  for (const box of range) box.checked = target.checked;
  const ticked = boxes().filter((box) => box.checked).length;
  whole.checked = ticked === boxes().length;
  whole.indeterminate = ticked > 0 && !whole.checked;
  everything.checked &&= whole.checked;
  const count = (everything.checked ? Number(everything.value) : ticked).toLocaleString("en");
  document.querySelector("#selected").textContent = `${count} selected`;
  document.querySelector("#delete-question").textContent = `Delete ${count} website${count === "1" ? "" : "s"}?`;
});

document.addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (event.key === "a" && plain && event.target.closest(".websites")) document.querySelector("#first-action")?.focus();
  if (event.key === "Enter" && event.target.matches(".bulk [popover] input")) {
    event.preventDefault();
    event.target.closest("[popover]").querySelector(".primary").click();
  }
});
