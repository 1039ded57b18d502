// Where the eye is, and how the mouse, fingers and keys move it.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

class Camera {
  // `home` holds the screen's right, up and towards-the-eye directions. `extents` are the half width
  // and half height to fit, in Å.
  constructor(canvas, home, extents, moved) {
    Object.assign(this, { canvas, home, extents, moved, pointers: new Map() });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("lostpointercapture", (event) => this.pointers.delete(event.pointerId));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("keydown", (event) => this.press(event));
    const wheel = (event) => {
      event.preventDefault();
      this.magnify(Math.exp(-Math.max(-100, Math.min(100, event.deltaY * (event.deltaMode ? 30 : 1))) / 500));
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
    this.reset();
  }

  get perAngstrom() {
    return (this.zoom * Math.min(this.canvas.clientWidth / this.extents[0], this.canvas.clientHeight / this.extents[1])) / 2;
  }

  // The round length in Å that a scale bar shows.
  get ruler() {
    const most = (0.22 * this.canvas.clientWidth) / this.perAngstrom;
    const power = 10 ** Math.floor(Math.log10(most));
    return [5, 2, 1].map((factor) => factor * power).find((length) => length <= most * 1.001);
  }

  // Where a point is on the canvas, in the page's pixels.
  project(point) {
    const along = (axis) => (dot(this.axes[axis], point) - dot(this.axes[axis], this.target)) * this.perAngstrom;
    return [this.canvas.clientWidth / 2 + along(0), this.canvas.clientHeight / 2 - along(1)];
  }

  reset() {
    Object.assign(this, { axes: this.home.map((axis) => [...axis]), target: [0, 0, 0], zoom: 1 });
    this.moved();
  }

  // Centres a ball, which then fills most of the view.
  fit(center, radius) {
    const wanted = (0.4 * Math.min(this.canvas.clientWidth, this.canvas.clientHeight)) / radius;
    Object.assign(this, { target: center, zoom: (this.zoom * wanted) / this.perAngstrom });
    this.moved();
  }

  magnify(factor) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.2), Math.max(...this.extents));
    this.moved();
  }

  turn(right, down) {
    for (const [axis, angle] of [[0, right / 150], [1, -down / 150]]) {
      const [a, b, cos, sin] = [this.axes[axis], this.axes[2], Math.cos(angle), Math.sin(angle)];
      this.axes[axis] = a.map((part, i) => cos * part + sin * b[i]);
      this.axes[2] = b.map((part, i) => cos * part - sin * a[i]);
    }
    this.moved();
  }

  pan(right, down) {
    this.target = this.target.map((part, i) => part - (right * this.axes[0][i] - down * this.axes[1][i]) / this.perAngstrom);
    this.moved();
  }

  drag(event) {
    const [before, now] = [this.pointers.get(event.pointerId), [event.clientX, event.clientY]];
    if (!before) return;
    this.pointers.set(event.pointerId, now);
    const [right, down] = [now[0] - before[0], now[1] - before[1]];
    const other = [...this.pointers.values()].find((point) => point !== now);
    if (other) {
      const apart = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) + 1;
      this.magnify(apart(now) / apart(before));
      this.pan(right / 2, down / 2);
    } else if (event.shiftKey || event.buttons > 1) this.pan(right, down);
    else this.turn(right, down);
  }

  press(event) {
    const step = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] }[event.key];
    const factor = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 }[event.key];
    if (event.ctrlKey || event.metaKey || !(step || factor)) return;
    event.preventDefault();
    if (factor) this.magnify(factor);
    else if (event.shiftKey) this.pan(...step);
    else this.turn(...step);
  }
}
