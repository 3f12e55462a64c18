// Light, dark or as the system has it. This runs before the first paint, so that a page never flashes the other one.

{
  const show = (theme) => {
    document.documentElement.dataset.theme = theme;
    for (const button of document.querySelectorAll(".themes button")) button.ariaPressed = button.value === theme;
  };
  // The storage throws if the browser blocks it, and the choice then lasts for this page.
  const remembered = (theme) => {
    try {
      if (theme) localStorage.theme = theme;
      return localStorage.theme ?? "system";
    } catch {
      return theme ?? "system";
    }
  };
  show(remembered());
  for (const event of ["DOMContentLoaded", "storage"]) addEventListener(event, () => show(remembered()));
  addEventListener("click", (event) => {
    const button = event.target.closest?.(".themes button");
    if (button) show(remembered(button.value));
  });
}
