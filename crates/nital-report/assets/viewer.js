// The 3D view and its controls.

// The milliseconds for which a frame shows while the trajectory plays.
const FRAME_TIME = 300;
// The opacity of what is not in focus: of a few solids, of many, and the share that a veil keeps.
const FADED = { few: 0.25, many: 0.05, veil: 0.35 };

class Viewer {
  constructor(root, scene, gl) {
    Object.assign(this, { root, scene, canvas: gl.canvas, renderer: new Renderer(gl), unpacked: new Map(), focus: null });
    root.classList.add("live");
    this.legend = new Legend(this.control("legend"), () => this.paint());
    // The first view holds the whole box around the atoms and their cell.
    const extent = (axis) => 1.03 * dot(axis.map(Math.abs), scene.shots[scene.first].half) + scene.radius;
    this.camera = new Camera(this.canvas, scene.view, scene.view.slice(0, 2).map(extent), () => this.redraw());
    const on = (name, action) => this.control(name).addEventListener(name.endsWith("button") ? "click" : "input", action);
    on("shot", () => this.go({ shot: Number(this.control("shot").value) }));
    on("layer", () => this.choose());
    on("threshold", () => this.paint());
    on("clear", () => this.paint());
    on("slice", () => this.redraw());
    on("depth", () => this.redraw());
    on("play-button", () => (this.timer ? this.pause() : this.play()));
    on("all-button", () => this.reset());
    on("reset-button", () => this.reset());
    on("save-button", () => savePicture(this));
    for (const kind of ["pointermove", "pointerup"]) this.canvas.addEventListener(kind, (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && (this.control("details").hidden = true));
    this.canvas.addEventListener("webglcontextlost", () => root.classList.remove("live"));
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    this.show(scene.first);
  }

  control(name) {
    return document.getElementById(name);
  }

  // Shows what a click or the slider asks for.
  go({ shot, layer, focus }) {
    this.pause();
    if (this.focus && !focus) this.camera.reset();
    this.show(shot, layer ?? undefined, focus);
    if (this.focus) this.camera.fit(this.focus.center, this.focus.radius);
  }

  reset() {
    this.camera.reset();
    this.show(this.index);
  }

  play() {
    const last = this.scene.shots.length - 1;
    this.go({ shot: this.index === last ? 0 : this.index });
    this.control("play-button").textContent = "Pause";
    this.timer = setInterval(() => (this.index < last ? this.show(this.index + 1) : this.pause()), FRAME_TIME);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.control("play-button").textContent = "Play";
  }

  show(index, layer = this.control("layer").value, focus = null) {
    if (!this.unpacked.has(index)) this.unpacked.set(index, new Shot(this.scene.shots[index]));
    const [shot, list] = [this.unpacked.get(index), this.control("layer")];
    Object.assign(this, { index, shot, focus: focus && new Focus(shot, focus, this.scene.radius) });
    list.replaceChildren(...shot.layers.map(({ name }) => new Option(name, name, false, name === layer)));
    list.parentElement.hidden = shot.layers.length < 2;
    this.control("clear").parentElement.hidden = !shot.layers[0].legend?.some((entry) => entry.haze);
    this.control("shot").value = index;
    this.control("shot-label").textContent = [shot.label && `${shot.label}.`, shot.note].join(" ");
    this.control("remark").textContent = focus ? "" : shot.remark;
    this.control("focus").hidden = this.control("ring").hidden = !focus;
    this.control("focus-name").textContent = focus?.name ?? "";
    if (focus) this.control("slice").value = "none";
    this.renderer.fill(this.renderer.edges, new Float32Array(shot.edges));
    this.choose();
    this.root.dispatchEvent(new CustomEvent("shown", { detail: index }));
  }

  // The first layer's classes hide atoms under any colouring but the grains', so that methods can be compared.
  choose() {
    this.layer = this.shot.layers[this.control("layer").selectedIndex];
    this.filters = this.layer.colors ? [] : [...new Set([this.shot.layers[0], this.layer])].filter((layer) => layer.legend);
    this.legend.show(this.scene, this.shot, this.filters, this.layer);
    this.control("scale").hidden = !this.layer.sorted;
    this.paint();
  }

  ramp(share) {
    const [ramp, place] = [this.scene.ramp, (share || 0) * (this.scene.ramp.length - 1)];
    const step = Math.min(Math.floor(place), ramp.length - 2);
    return ramp[step].map((part, i) => part + (place - step) * (ramp[step + 1][i] - part));
  }

  // Adds the atoms that show, and notes where the solid ones are.
  paintAtoms(solids, veils) {
    const { shot, scene, focus, layer: { legend, colors, values, sorted, size = 1 } } = this;
    const shares = [0, Number(this.control("threshold").value), 1];
    const [low, least, high] = shares.map((share) => sorted?.[Math.floor(share * (sorted.length - 1))]);
    if (sorted) Object.entries({ low, least, high }).forEach(([name, value]) => (this.control(name).textContent = short(value)));
    const allowed = this.filters.map((layer) => [layer.values, layer.legend.map((entry) => this.legend.isVisible(layer, entry))]);
    const classes = this.control("clear").checked && this.filters[0] === shot.layers[0] ? shot.layers[0] : null;
    const colorOf = (value) => legend?.[value].color ?? colors?.subarray(3 * value, 3 * value + 3) ?? this.ramp((value - low) / (high - low));
    const thinned = ({ haze }) => haze && { ...haze, opacity: haze.opacity * (focus ? FADED.veil : 1) };
    const hazes = classes?.legend.map(thinned);
    const faded = focus && { opacity: sorted && shares[1] > 0.5 ? FADED.few : FADED.many, size: 1.3 };
    this.solidAtoms = [];
    for (let atom = 0; atom < values.length; atom++) {
      const [isMarked, shift] = [shot.marked.includes(atom), focus?.atoms.get(atom)];
      const isHidden = values[atom] < least || !allowed.every(([codes, shows]) => shows[codes[atom]]);
      if (isHidden && !isMarked && !shift) continue;
      const haze = shift ? null : (hazes?.[classes.values[atom]] ?? faded);
      const place = shift ? shifted(shot.position(atom), shift) : shot.position(atom);
      const radius = scene.radius * (haze?.size ?? size) * (shift && isHidden && sorted ? 0.35 : 1);
      (haze ? veils : solids).add(place, place, isMarked ? scene.marked.color : colorOf(values[atom]), [radius, radius, haze?.opacity ?? 1]);
      if (!haze) this.solidAtoms.push([atom, place]);
    }
  }

  paintLines(solids, veils) {
    const { shot, focus } = this;
    shot.lines.values.forEach((code, rod) => {
      const [entry, shift] = [shot.lines.legend[code], focus?.rods.get(rod)];
      if (!shift && !this.legend.isVisible(shot.lines, entry)) return;
      const radii = this.scene.radii[shot.lines.kinds[rod]].map((share) => share * shot.lines.radius);
      const [start, end] = shot.ends(rod).map((end) => (shift ? shifted(end, shift) : end));
      const isFaded = focus && !shift;
      (isFaded ? veils : solids).add(start, end, entry.color, [...radii, isFaded ? FADED.few / 2 : 1]);
    });
  }

  paint() {
    const [solids, veils] = [0, 1].map(() => new Rods(this.shot.ids.length + this.shot.lines.values.length));
    this.paintAtoms(solids, veils);
    this.paintLines(solids, veils);
    this.renderer.fill(this.renderer.solids, solids.rows);
    this.renderer.fill(this.renderer.veils, veils.rows);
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

  // Whatever has changed, the atom that was under the pointer may no longer be there.
  redraw() {
    this.control("details").hidden = true;
    this.pending ??= requestAnimationFrame(() => this.draw());
  }

  draw(density = devicePixelRatio) {
    this.pending = null;
    const { camera, scene, focus } = this;
    const depth = Math.hypot(...this.shot.half) + Math.hypot(...camera.target) + scene.radius;
    this.renderer.draw(camera, { plane: this.plane(), depth, density });
    [...this.control("axes").children].forEach((group, axis) => {
      const [x, y] = [camera.axes[0][axis], -camera.axes[1][axis]];
      group.firstChild.setAttribute("d", `M0 0L${20 * x} ${20 * y}`);
      group.lastChild.setAttribute("transform", `translate(${28 * x} ${28 * y + 4})`);
    });
    this.control("ruler").textContent = `${short(camera.ruler ?? 0)} Å`;
    this.control("ruler").style.width = `${camera.ruler * camera.perAngstrom}px`;
    if (!focus) return;
    const [[left, top], width] = [camera.project(focus.center), 2 * focus.radius * camera.perAngstrom];
    Object.assign(this.control("ring").style, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
  }

  // Describes the nearest atom under the pointer.
  hover(event) {
    const { axes, target, perAngstrom } = this.camera;
    const x = dot(axes[0], target) + (event.offsetX - this.canvas.clientWidth / 2) / perAngstrom;
    const y = dot(axes[1], target) - (event.offsetY - this.canvas.clientHeight / 2) / perAngstrom;
    const [plane, radius] = [this.plane(), Math.max(this.scene.radius, (event.pointerType === "touch" ? 8 : 2) / perAngstrom)];
    let [found, nearest] = [null, -Infinity];
    for (const [atom, position] of event.buttons ? [] : this.solidAtoms) {
      const rest = radius ** 2 - (dot(axes[0], position) - x) ** 2 - (dot(axes[1], position) - y) ** 2;
      const height = dot(axes[2], position) + Math.sqrt(rest);
      if (height > nearest && dot(plane, position) <= plane[3]) [found, nearest] = [atom, height];
    }
    Object.assign(this.control("details"), { hidden: found === null, textContent: found === null ? "" : this.shot.describe(found) });
  }
}
