// Starts the page: sortable tables, the viewer, and the clicks that lead to it.

function sortBy(header) {
  const [body, column] = [header.closest("table").tBodies[0], header.cellIndex];
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  const text = (row) => row.cells[column].textContent;
  const number = (row) => parseFloat(text(row).replaceAll(",", "").replace("−", "-"));
  const compare = (a, b) => {
    // Empty cells go last either way.
    const empty = (text(a) === "") - (text(b) === "");
    return empty || sign * (number(a) - number(b) || text(a).localeCompare(text(b), "en", { numeric: true }));
  };
  [...header.parentElement.cells].forEach((cell) => (cell.ariaSort = null));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  body.append(...[...body.rows].sort(compare));
}

// A spot is [x, top, bottom, shot]: a point of a figure, or a vertical line through it.
function linkFigure(overlay, viewer, reveal) {
  const spots = JSON.parse(overlay.dataset.spots);
  const mark = (index) => {
    const outline = ([x, top, bottom]) => (top < bottom ? `M${x} ${top}V${bottom}` : `M${x - 9} ${top}a9 9 0 1 0 18 0a9 9 0 1 0-18 0`);
    overlay.firstChild.setAttribute("d", spots.filter((spot) => spot[3] === index).map(outline).join(""));
  };
  const current = () => Number(viewer.control("shot").value);
  viewer.root.addEventListener("shown", (event) => mark(event.detail));
  mark(current());
  overlay.addEventListener("click", (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(overlay.getScreenCTM().inverse());
    const away = ([at, top, bottom]) => Math.hypot(at - x, top < bottom ? 0 : top - y);
    const least = Math.min(...spots.map(away));
    // Many structures share a point, and further clicks go through them.
    const tied = spots.filter((spot) => away(spot) === least).map((spot) => spot[3]);
    reveal({ shot: tied[(tied.indexOf(current()) + 1) % tied.length] });
  });
}

function startViewer(root) {
  const gl = root.querySelector("canvas").getContext("webgl2");
  if (!gl) return;
  const viewer = new Viewer(root, JSON.parse(document.getElementById("scene").textContent), gl);
  const reveal = (target) => {
    viewer.go(target);
    viewer.canvas.scrollIntoView({ block: "nearest" });
  };
  document.querySelectorAll("[data-spots]").forEach((overlay) => linkFigure(overlay, viewer, reveal));
  for (const element of document.querySelectorAll("[data-target]")) {
    const go = () => reveal(JSON.parse(element.dataset.target));
    Object.assign(element, { tabIndex: 0, onclick: go, onkeydown: (event) => event.key === "Enter" && go() });
  }
}

document.querySelectorAll("th").forEach((header) => header.addEventListener("click", () => sortBy(header)));
document.querySelectorAll("#viewer").forEach(startViewer);
