// Lit rods and the cell's edges in parallel projection, on the page's one WebGL2 context. A rod is a
// rectangle whose pixels work out their own depth and shade, as in scene/canvas.rs.

const PROJECT = `#version 300 es
precision highp float;
uniform mat3 rotation;
uniform vec3 target, scale;
uniform vec4 plane;
uniform float leastRadius;
`;

// `look` has the radii at the two ends, and the opacity. `local` is along the rod and across it.
const RODS = [
  `in vec3 start; in vec3 end; in vec3 color; in vec3 look;
  out vec2 local; flat out vec3 origin, axis, tint, shape; flat out vec2 way;
  void main() {
    origin = rotation * (start - target);
    axis = rotation * (end - start);
    float span = length(axis.xy);
    way = span > 1e-4 ? axis.xy / span : vec2(1.0, 0.0);
    shape = vec3(max(look.xy, leastRadius), look.z);
    tint = color / 255.0;
    local = vec2((gl_VertexID & 1) == 1 ? span + shape.x : -shape.x, gl_VertexID > 1 ? shape.x : -shape.x);
    vec2 corner = origin.xy + local.x * way + local.y * vec2(-way.y, way.x);
    gl_Position = dot(plane.xyz, start) > plane.w ? vec4(2.0) : vec4(corner * scale.xy, 0.0, 1.0);
  }`,
  `in vec2 local; flat in vec3 origin, axis, tint, shape; flat in vec2 way; out vec4 pixel;
  void main() {
    float span = length(axis.xy) + 1e-6, steepness = axis.z / (length(axis) + 1e-6);
    float room = shape.x * shape.x - local.y * local.y;
    bool isCone = shape.x != shape.y, isBase = isCone && local.x * local.x < room * steepness * steepness;
    float ahead = isCone ? 0.0 : sqrt(max(room, 0.0)) * steepness;
    float share = isBase ? 0.0 : clamp((local.x + ahead) / span, 0.0, 1.0);
    float radius = mix(shape.x, shape.y, share);
    vec2 off = vec2(local.x - share * span, local.y) / radius;
    float rest = 1.0 - dot(off, off), height = origin.z + share * axis.z;
    if (rest < 0.0 || (isCone && !isBase && local.x < 0.0)) discard;
    vec3 normal = vec3(off.x * way + off.y * vec2(-way.y, way.x), sqrt(rest));
    float lit = max(dot(normal, vec3(-0.35, 0.45, 0.82)), 0.0);
    float fading = clamp(0.12 - 1.2 * height * scale.z, 0.0, 0.4);
    vec3 shade = mix(tint * (0.35 + 0.7 * lit) + 0.3 * pow(lit, 40.0), vec3(1.0), fading);
    pixel = shape.z < 1.0 ? vec4(tint, shape.z * rest) : vec4(shade, 1.0);
    gl_FragDepth = 0.5 - 0.5 * (height + (shape.z < 1.0 ? 0.0 : radius * normal.z)) * scale.z;
  }`,
];

const EDGES = [
  `in vec3 position;
  void main() {
    gl_Position = vec4(rotation * (position - target) * scale * vec3(1.0, 1.0, -1.0), 1.0);
  }`,
  `out vec4 pixel; void main() { pixel = vec4(0.43, 0.43, 0.43, 1.0); }`,
];

// Rows of twelve numbers for the renderer.
class Rods {
  constructor(most) {
    Object.assign(this, { numbers: new Float32Array(12 * most), length: 0 });
  }

  add(start, end, color, look) {
    for (const part of [start, end, color, look]) {
      this.numbers.set(part, this.length);
      this.length += 3;
    }
  }

  get rows() {
    return this.numbers.subarray(0, this.length);
  }
}

class Renderer {
  constructor(gl) {
    this.gl = gl;
    const rods = this.link(RODS);
    this.solids = this.part(rods, ["start", "end", "color", "look"], 1);
    this.veils = this.part(rods, ["start", "end", "color", "look"], 1);
    this.edges = this.part(this.link(EDGES), ["position"], 0);
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);
    gl.clearColor(1, 1, 1, 1);
  }

  link(sources) {
    const gl = this.gl;
    const program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, index) => {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, PROJECT + sources[index]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
    return program;
  }

  // A buffer of rows for a program, which hold three numbers for each attribute.
  part(program, attributes, divisor) {
    const gl = this.gl;
    const part = { program, layout: gl.createVertexArray(), buffer: gl.createBuffer(), width: 3 * attributes.length };
    gl.bindVertexArray(part.layout);
    gl.bindBuffer(gl.ARRAY_BUFFER, part.buffer);
    attributes.forEach((name, index) => {
      const slot = gl.getAttribLocation(program, name);
      gl.enableVertexAttribArray(slot);
      gl.vertexAttribPointer(slot, 3, gl.FLOAT, false, 4 * part.width, 12 * index);
      gl.vertexAttribDivisor(slot, divisor);
    });
    return part;
  }

  fill(part, values) {
    this.gl.bindBuffer(this.gl.ARRAY_BUFFER, part.buffer);
    this.gl.bufferData(this.gl.ARRAY_BUFFER, values, this.gl.STATIC_DRAW);
    part.count = values.length / part.width;
  }

  // Rods beyond `plane` are cut away. `depth` bounds the distance of any from the target, and
  // `density` is the pixels for each of the page's. The veils come first, so that they dim no line.
  draw({ axes, target, perAngstrom }, { plane, depth, density }) {
    const gl = this.gl;
    const { clientWidth: width, clientHeight: height } = gl.canvas;
    const size = [width, height].map((length) => Math.round(length * density));
    if (gl.canvas.width !== size[0] || gl.canvas.height !== size[1]) [gl.canvas.width, gl.canvas.height] = size;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    for (const part of [this.veils, this.solids, this.edges].filter((part) => part.count > 0)) {
      const uniform = (name) => gl.getUniformLocation(part.program, name);
      gl.useProgram(part.program);
      gl.bindVertexArray(part.layout);
      gl.depthMask(part === this.solids);
      gl.uniformMatrix3fv(uniform("rotation"), true, axes.flat());
      gl.uniform3fv(uniform("target"), target);
      gl.uniform3f(uniform("scale"), (2 * perAngstrom) / width, (2 * perAngstrom) / height, 0.25 / depth);
      gl.uniform4fv(uniform("plane"), plane);
      // A sphere smaller than a pixel would flicker out.
      gl.uniform1f(uniform("leastRadius"), 0.8 / (perAngstrom * density));
      if (part === this.edges) gl.drawArrays(gl.LINES, 0, part.count);
      else gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, part.count);
    }
  }
}
