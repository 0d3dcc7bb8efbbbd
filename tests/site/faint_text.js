// The pieces of the article's text whose WCAG contrast with what lies behind them is too low.
(least) => {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const color of ["white", ...layers]) {
      pixel.fillStyle = color;
      pixel.fillRect(0, 0, 1, 1);
    }
    const linear = (v) => (v <= 10 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const backgrounds = (node) =>
    node ? [...backgrounds(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const hasText = (node) => [...node.childNodes].some((n) => n.nodeType === 3 && n.data.trim());

  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  return [...document.querySelectorAll("article *")]
    .filter((node) => hasText(node) || node.tagName === "MJX-CONTAINER")
    .filter((node) => node.checkVisibility({ visibilityProperty: true, opacityProperty: true }))
    .flatMap((node) => {
      const behind = backgrounds(node);
      const pair = [behind, [...behind, getComputedStyle(node).color]].map(luminance);
      const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
      return contrast < least ? `${contrast.toFixed(1)} ${node.outerHTML.slice(0, 80)}` : [];
    });
}
