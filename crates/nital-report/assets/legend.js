// Which classes and lines show, and their checkboxes. Text from the scene is only ever set as text.

const css = (color) => `rgb(${color})`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class Legend {
  constructor(element, changed) {
    Object.assign(this, { element, changed, choices: new Map(), entries: [], image: null });
  }

  isVisible(layer, entry) {
    return this.choices.get(`${layer.name} ${entry.name}`) ?? entry.visible;
  }

  swatch(entry) {
    const swatch = make("span", { className: "swatch" });
    Object.assign(swatch.style, { background: css(entry.color), opacity: entry.haze ? 0.5 : 1 });
    return swatch;
  }

  row(layer, hasColors) {
    const present = new Set(layer.values);
    const toggle = (entry) => {
      const oninput = (event) => {
        this.choices.set(`${layer.name} ${entry.name}`, event.target.checked);
        this.changed();
      };
      const box = make("input", { type: "checkbox", checked: this.isVisible(layer, entry), autocomplete: "off", oninput });
      if (hasColors) this.entries.push([layer, entry]);
      return make("label", {}, box, hasColors ? this.swatch(entry) : "", entry.name);
    };
    return make("div", { className: "row" }, make("b", {}, layer.name), ...layer.legend.filter((_, code) => present.has(code)).map(toggle));
  }

  // `filters` are the layers that hide atoms, and `layer` the one that colours them.
  show(scene, shot, filters, layer) {
    this.entries = [];
    const rows = filters.map((filter) => this.row(filter, filter === layer));
    if (shot.lines.values.length > 0) rows.push(this.row(shot.lines, true));
    if (shot.marked.length > 0) {
      this.entries.push([layer, { ...scene.marked, visible: true }]);
      rows.push(make("div", { className: "row" }, make("span", {}, this.swatch(scene.marked), scene.marked.name)));
    }
    const alt = "The colours for the direction of the lattice that lies along z";
    this.image = layer.colors ? make("img", { src: `data:image/svg+xml,${encodeURIComponent(scene.keys[layer.key])}`, alt }) : null;
    this.element.replaceChildren(...rows, this.image ?? "");
  }

  // The entries whose colours are in the view.
  get shown() {
    return this.entries.filter(([layer, entry]) => this.isVisible(layer, entry)).map(([, entry]) => entry);
  }
}
