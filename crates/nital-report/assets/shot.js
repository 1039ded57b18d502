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
    this.lines = { ...packed.lines, positions: places(packed.lines.positions), values: unpack(packed.lines.values, Uint8Array) };
    this.ids = unpack(packed.ids, packed.wideIds ? BigInt64Array : Int32Array);
    this.layers = packed.layers.map((layer) => {
      const values = unpack(layer.values, layer.legend ? Uint8Array : Float32Array);
      return { ...layer, values, sorted: layer.legend ? null : values.slice().sort() };
    });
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
    const value = ({ name, legend, values }) => `${name}: ${legend ? legend[values[atom]].name : short(values[atom])}`;
    const marked = this.marked.includes(atom) ? ["in the first event"] : [];
    return [`atom ${this.ids[atom]} at (${place.join(", ")}) Å`, ...marked, ...this.layers.map(value)].join("\n");
  }
}

const short = (value) => {
  const rounded = Number(value.toPrecision(3));
  return (rounded !== 0 && Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded)).replaceAll("-", "−");
};
