// The 3D view and its controls. Text from the scene is only ever set as text.

const css = (color) => `rgb(${color})`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class Viewer {
  constructor(root, scene, gl) {
    Object.assign(this, { root, scene, canvas: gl.canvas, renderer: new Renderer(gl), unpacked: new Map(), hidden: new Map() });
    root.classList.add("live");
    // The first view holds the whole box around the atoms and their cell.
    const extents = scene.view.slice(0, 2).map((axis) => dot(axis.map(Math.abs), scene.shots[scene.first].half));
    const reach = 1.03 * Math.max(...extents) + scene.radius;
    this.camera = new Camera(this.canvas, scene.view, reach, () => this.redraw());
    const on = (name, action) => this.control(name).addEventListener(name.endsWith("button") ? "click" : "input", action);
    on("shot", () => this.show(Number(this.control("shot").value)));
    on("layer", () => this.choose());
    on("threshold", () => this.paint());
    on("slice", () => this.redraw());
    on("depth", () => this.redraw());
    on("reset-button", () => this.camera.reset());
    on("save-button", () => this.save());
    for (const kind of ["pointermove", "pointerup"]) this.canvas.addEventListener(kind, (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && (this.control("details").hidden = true));
    this.canvas.addEventListener("webglcontextlost", () => root.classList.remove("live"));
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    this.show(scene.first);
  }

  control(name) {
    return document.getElementById(name);
  }

  // Shows a shot, centred on `place` if that is given.
  show(index, place) {
    if (!this.unpacked.has(index)) this.unpacked.set(index, new Shot(this.scene.shots[index]));
    const [shot, list] = [this.unpacked.get(index), this.control("layer")];
    const chosen = list.value;
    this.shot = shot;
    list.replaceChildren(...shot.layers.map(({ name }) => new Option(name, name, false, name === chosen)));
    list.parentElement.hidden = shot.layers.length < 2;
    this.control("shot").value = index;
    this.control("shot-label").textContent = [shot.label && `${shot.label}.`, shot.note].join(" ");
    this.renderer.fill(this.renderer.lines, new Float32Array(shot.edges));
    this.choose();
    if (place) this.camera.focus(place.map((part, axis) => part - shot.center[axis]));
    this.root.dispatchEvent(new CustomEvent("shown", { detail: index }));
  }

  // The first layer's classes hide atoms under any colouring, so that methods can be compared.
  choose() {
    this.layer = this.shot.layers[this.control("layer").selectedIndex];
    const first = this.layer.name === this.shot.unfilteredLayer ? this.layer : this.shot.layers[0];
    this.filters = [...new Set([first, this.layer])].filter((layer) => layer.legend);
    const toggles = (layer) => {
      const present = new Set(layer.values);
      const toggle = (entry, code) => {
        const oninput = (event) => {
          this.hidden.set(`${layer.name} ${entry.name}`, !event.target.checked);
          this.paint();
        };
        const swatch = make("span", { className: "swatch", hidden: layer !== this.layer && layer !== this.shot.lines });
        swatch.style.background = css(entry.color);
        const box = make("input", { type: "checkbox", checked: this.isVisible(layer, entry), oninput });
        return make("label", { hidden: !present.has(code) }, box, swatch, entry.name);
      };
      return make("div", { className: "row" }, make("b", {}, layer.name), ...layer.legend.map(toggle));
    };
    const lines = this.shot.lines.values.length > 0 ? [this.shot.lines] : [];
    this.control("legend").replaceChildren(...[...this.filters, ...lines].map(toggles));
    this.control("scale").hidden = Boolean(this.layer.legend);
    this.paint();
  }

  isVisible(layer, entry) {
    return !(this.hidden.get(`${layer.name} ${entry.name}`) ?? !entry.visible);
  }

  ramp(share) {
    const [ramp, place] = [this.scene.ramp, (share || 0) * (this.scene.ramp.length - 1)];
    const step = Math.min(Math.floor(place), ramp.length - 2);
    return ramp[step].map((part, i) => part + (place - step) * (ramp[step + 1][i] - part));
  }

  // Gives the renderer the atoms and the beads of lines that show, with their colours.
  paint() {
    const { shot, layer: { legend, values, sorted } } = this;
    const shares = [0, Number(this.control("threshold").value), 1];
    const [low, least, high] = shares.map((share) => sorted?.[Math.floor(share * (sorted.length - 1))]);
    if (sorted) Object.entries({ low, least, high }).forEach(([name, value]) => (this.control(name).textContent = short(value)));
    const allowed = this.filters.map((layer) => [layer.values, layer.legend.map((entry) => this.isVisible(layer, entry))]);
    const rows = new Float32Array(6 * (values.length + shot.lines.values.length));
    this.visible = [];
    for (let atom = 0; atom < values.length; atom++) {
      const isMarked = shot.marked.includes(atom);
      if (!isMarked && (values[atom] < least || !allowed.every(([codes, shows]) => shows[codes[atom]]))) continue;
      const color = legend ? legend[values[atom]].color : this.ramp((values[atom] - low) / (high - low));
      rows.set(shot.position(atom), 6 * this.visible.length);
      rows.set(isMarked ? this.scene.marked : color, 6 * this.visible.length + 3);
      this.visible.push(atom);
    }
    let filled = 6 * this.visible.length;
    shot.lines.values.forEach((code, bead) => {
      const entry = shot.lines.legend[code];
      if (!this.isVisible(shot.lines, entry)) return;
      rows.set([...shot.lines.positions.subarray(3 * bead, 3 * bead + 3), ...entry.color], filled);
      filled += 6;
    });
    this.renderer.fill(this.renderer.spheres, rows.subarray(0, filled));
    this.redraw();
  }

  // Atoms with `plane · position > plane[3]` are cut away.
  plane() {
    const normal = { front: this.camera.axes[2], x: [1, 0, 0], y: [0, -1, 0], z: [0, 0, 1] }[this.control("slice").value];
    this.control("depth").disabled = !normal;
    if (!normal) return [0, 0, 0, 1];
    const [low, high] = this.shot.span(normal);
    return [...normal, low + Number(this.control("depth").value) * (high - low) + 0.2 * this.scene.radius];
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.pending = null;
    const { camera, scene } = this;
    const depth = Math.hypot(...this.shot.half) + Math.hypot(...camera.target) + scene.radius;
    this.renderer.draw(camera, this.plane(), scene.radius, depth);
    [...this.control("axes").children].forEach((group, axis) => {
      const [x, y] = [camera.axes[0][axis], -camera.axes[1][axis]];
      group.firstChild.setAttribute("d", `M0 0L${20 * x} ${20 * y}`);
      group.lastChild.setAttribute("transform", `translate(${28 * x} ${28 * y + 4})`);
    });
  }

  // Describes the nearest atom under the pointer.
  hover(event) {
    const { camera: { axes, target, perAngstrom }, canvas, shot } = this;
    const x = dot(axes[0], target) + (event.offsetX - canvas.clientWidth / 2) / perAngstrom;
    const y = dot(axes[1], target) - (event.offsetY - canvas.clientHeight / 2) / perAngstrom;
    const [plane, radius] = [this.plane(), Math.max(this.scene.radius, 2 / perAngstrom)];
    let [found, nearest] = [null, -Infinity];
    for (const atom of event.buttons ? [] : this.visible) {
      const position = shot.position(atom);
      const rest = radius ** 2 - (dot(axes[0], position) - x) ** 2 - (dot(axes[1], position) - y) ** 2;
      const height = dot(axes[2], position) + Math.sqrt(rest);
      if (height > nearest && dot(plane, position) <= plane[3]) [found, nearest] = [atom, height];
    }
    Object.assign(this.control("details"), { hidden: found === null, textContent: found === null ? "" : shot.describe(found) });
  }

  save() {
    // The picture is only there until the browser has shown it.
    this.draw();
    make("a", { href: this.canvas.toDataURL("image/png"), download: "structure.png" }).click();
  }
}
