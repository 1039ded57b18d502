// The one thing that a click has singled out: its atoms and rods, and the ball that holds them.

const shifted = (point, shift) => shift.map((part, axis) => part + point[axis]);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

function ballAround(points) {
  const [low, high] = [Math.min, Math.max].map((pick) => points.reduce((a, b) => [0, 1, 2].map((axis) => pick(a[axis], b[axis]))));
  const center = [0, 1, 2].map((axis) => (low[axis] + high[axis]) / 2);
  return { center, radius: points.reduce((most, point) => Math.max(most, distance(point, center)), 0) };
}

class Focus {
  // `atoms` and `rods` map each of its own to the shift with which it is drawn.
  constructor(shot, { name, place, group, radius }, atomRadius) {
    const center = place.map((part, axis) => part - shot.center[axis]);
    const gather = (count, position, groups) => {
      const own = new Map();
      for (let index = 0; index < count; index++) {
        if (group !== null && groups[index] !== group) continue;
        const shift = shot.shiftTowards(position(index), center);
        if (group !== null || distance(shifted(position(index), shift), center) <= radius) own.set(index, shift);
      }
      return own;
    };
    const positions = [(atom) => shot.position(atom), (rod) => shot.ends(rod)[0]];
    const parts = [gather(shot.ids.length, positions[0], shot.groups), gather(shot.lines.values.length, positions[1], shot.lines.groups)];
    const ball = () => ballAround([center, ...parts.flatMap((own, kind) => [...own].map(([index, shift]) => shifted(positions[kind](index), shift)))]);
    // A defect that the cell's faces cut is put together, unless it spans the cell anyway.
    const whole = ball();
    const shifts = parts.map((own) => new Map(own));
    parts.forEach((own) => own.forEach((_, index) => own.set(index, [0, 0, 0])));
    const isWhole = group === null || whole.radius < 0.8 * ball().radius;
    [this.atoms, this.rods] = isWhole ? shifts : parts;
    const held = isWhole ? whole : ball();
    Object.assign(this, { name, center: group === null ? center : held.center, radius: Math.max(radius, held.radius) + 2 * atomRadius });
  }
}
