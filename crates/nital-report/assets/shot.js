// One configuration as scene/encode.rs wrote it, unpacked when it is first shown.

function unpack(text, Kind) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Kind(bytes.buffer);
}

class Shot {
  // Positions are in Å from `center`, and `half` is the half width of their box along each axis.
  constructor(packed) {
    Object.assign(this, packed);
    const places = (text) => Float32Array.from(unpack(text, Int16Array), (part, i) => (part * packed.half[i % 3]) / 32767);
    this.positions = places(packed.positions);
    const { ends, values, kinds, groups } = packed.lines;
    const bytes = (text) => unpack(text, Uint8Array);
    this.lines = { ...packed.lines, ends: places(ends), values: bytes(values), kinds: bytes(kinds), groups: bytes(groups) };
    this.groups = bytes(packed.groups);
    this.ids = unpack(packed.ids, packed.wideIds ? BigInt64Array : Int32Array);
    this.layers = packed.layers.map((layer) => {
      if (layer.legend) return { ...layer, values: bytes(layer.values) };
      if (layer.colors) return { ...layer, values: unpack(layer.values, Uint16Array), colors: bytes(layer.colors) };
      const values = unpack(layer.values, Float32Array);
      return { ...layer, values, sorted: values.slice().sort() };
    });
  }

  ends(rod) {
    return [0, 3].map((first) => this.lines.ends.subarray(6 * rod + first, 6 * rod + first + 3));
  }

  // The periods that take a point to its image nearest to another.
  shiftTowards(point, other) {
    const offset = other.map((part, axis) => part - point[axis]);
    const add = (sum, [period, reciprocal]) => sum.map((part, axis) => part + Math.round(dot(reciprocal, offset)) * period[axis]);
    return this.periods.reduce(add, [0, 0, 0]);
  }

  position(atom) {
    return this.positions.subarray(3 * atom, 3 * atom + 3);
  }

  // The lowest and highest of `direction · position`.
  span(direction) {
    let [low, high] = [Infinity, -Infinity];
    for (let atom = 0; atom < this.ids.length; atom++) {
      const height = dot(direction, this.position(atom));
      [low, high] = [Math.min(low, height), Math.max(high, height)];
    }
    return [low, high];
  }

  describe(atom) {
    const place = [...this.position(atom)].map((part, axis) => (part + this.center[axis]).toFixed(1));
    const value = ({ name, legend, colors, values }) => {
      if (colors) return `grain: ${values[atom] || "none"}`;
      return `${name}: ${legend ? legend[values[atom]].name : short(values[atom])}`;
    };
    const marked = this.marked.includes(atom) ? ["in the first event"] : [];
    return [`atom ${this.ids[atom]} at (${place.join(", ")}) Å`, ...marked, ...this.layers.map(value)].join("\n");
  }
}

const short = (value) => {
  const rounded = Number(value.toPrecision(3));
  return (rounded !== 0 && Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded)).replaceAll("-", "−");
};
