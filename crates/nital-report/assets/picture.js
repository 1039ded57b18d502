// The view as a picture for a paper, with its axes, scale and legend.

// 20 cm at 300 dots per inch, with letters of 10 points.
const PICTURE_WIDTH = 2400;
const LETTERS = 44;

// The things under the view, each with its width and height and a function that draws it at a corner.
function legendItems(viewer, pen) {
  const entry = ({ name, color, haze }) => ({
    width: 2.2 * LETTERS + pen.measureText(name).width,
    draw(x, y) {
      pen.fillText(name, x + 1.2 * LETTERS, y + LETTERS / 2);
      Object.assign(pen, { fillStyle: css(color), globalAlpha: haze ? 0.5 : 1 });
      pen.fill(new Path2D(`M${x} ${y + LETTERS / 2}a20 20 0 1 0 40 0a20 20 0 1 0-40 0`));
    },
  });
  const items = viewer.legend.shown.map(entry);
  if (viewer.layer.sorted) {
    const [low, high] = [`${viewer.layer.name}:  ${viewer.control("low").textContent} `, ` ${viewer.control("high").textContent}`];
    const left = pen.measureText(low).width;
    const draw = (x, y) => {
      pen.fillText(low, x, y + LETTERS / 2);
      pen.fillText(high, x + left + 500, y + LETTERS / 2);
      pen.fillStyle = pen.createLinearGradient(x + left, 0, x + left + 500, 0);
      viewer.scene.ramp.forEach((color, step, all) => pen.fillStyle.addColorStop(step / (all.length - 1), css(color)));
      pen.fillRect(x + left, y, 500, LETTERS);
    };
    items.unshift({ width: left + 500 + pen.measureText(high).width + LETTERS, draw });
  }
  const image = viewer.legend.image;
  const [width, height] = [2.4 * image?.naturalWidth, 2.4 * image?.naturalHeight];
  return image ? [...items, { width, height, draw: (x, y) => pen.drawImage(image, x, y, width, height) }] : items;
}

function drawAxesAndScale(viewer, pen, top, density) {
  const { camera, shot, focus } = viewer;
  Object.assign(pen, { textAlign: "center", lineWidth: 4 });
  ["x", "y", "z"].forEach((name, axis) => {
    const [x, y] = [camera.axes[0][axis], -camera.axes[1][axis]];
    pen.stroke(new Path2D(`M130 ${top + 110}l${65 * x} ${65 * y}`));
    pen.fillText(name, 130 + 90 * x, top + 110 + 90 * y);
  });
  const length = camera.ruler * camera.perAngstrom * density;
  pen.fillRect(PICTURE_WIDTH - LETTERS - length, top + 140, length, 9);
  pen.fillText(`${short(camera.ruler)} Å`, PICTURE_WIDTH - LETTERS - length / 2, top + 110);
  pen.textAlign = "left";
  pen.fillText([shot.label, focus?.name].filter(Boolean).join(": "), 280, top + 110, 1500);
}

function savePicture(viewer) {
  const density = PICTURE_WIDTH / viewer.canvas.clientWidth;
  const viewHeight = Math.round(viewer.canvas.clientHeight * density);
  const pen = make("canvas", {}).getContext("2d");
  const style = { font: `${LETTERS}px sans-serif`, textBaseline: "middle", fillStyle: "#222", globalAlpha: 1 };
  Object.assign(pen, style);
  let [left, top, bottom] = [LETTERS, viewHeight + 230, viewHeight + 230];
  const placed = legendItems(viewer, pen).map(({ width, height = 1.5 * LETTERS, draw }) => {
    if (left + width > PICTURE_WIDTH && left > LETTERS) [left, top] = [LETTERS, bottom];
    [left, bottom] = [left + width, Math.max(bottom, top + height)];
    return { draw, corner: [left - width, top] };
  });
  Object.assign(pen.canvas, { width: PICTURE_WIDTH, height: bottom + LETTERS / 2 });
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
  // The view is only there until the browser has shown it.
  viewer.draw(density);
  pen.drawImage(viewer.canvas, 0, 0, PICTURE_WIDTH, viewHeight);
  viewer.draw();
  drawAxesAndScale(viewer, Object.assign(pen, style), viewHeight, density);
  placed.forEach(({ draw, corner }) => Object.assign(pen, style) && draw(...corner));
  make("a", { href: pen.canvas.toDataURL("image/png"), download: "structure.png" }).click();
}
