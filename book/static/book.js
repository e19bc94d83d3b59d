// Printers leave out backgrounds, so the dark theme's pale text would stand on white paper.
{
  const root = document.documentElement.dataset;
  let onScreen;
  addEventListener("beforeprint", () => ([onScreen, root.theme] = [onScreen ?? root.theme, "light"]));
  addEventListener("afterprint", () => ([root.theme, onScreen] = [onScreen ?? root.theme, undefined]));
}
