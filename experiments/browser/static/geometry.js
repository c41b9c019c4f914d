// Vectors, poses, outlines and the camera. Lengths are in metres, and z is up.

export const add = (a, b) => a.map((part, i) => part + b[i]);
export const minus = (a, b) => a.map((part, i) => part - b[i]);
export const times = (a, factor) => a.map((part) => part * factor);
export const dot = (a, b) => a.reduce((sum, part, i) => sum + part * b[i], 0);
export const distance = (a, b) => Math.hypot(...minus(a, b));
export const mean = (points) => times(points.reduce(add), 1 / points.length);
export const level = (angle) => [Math.cos(angle), Math.sin(angle), 0];
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const radians = (degrees) => (degrees * Math.PI) / 180;

/** The item with the lowest cost, if any has a finite one. */
export function least(items, cost) {
  let [best, lowest] = [undefined, Infinity];
  for (const item of items) {
    const own = cost(item);
    if (own < lowest) [best, lowest] = [item, own];
  }
  return best;
}

/** A body's own axes, from its pose: a centre, and then a quaternion (w, x, y, z). */
export function axesOf(pose) {
  const [w, x, y, z] = times(pose.slice(3), 1 / (Math.hypot(...pose.slice(3)) || 1));
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)],
    [2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)],
    [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)],
  ];
}

export function poseAt(poses, keyframes, time) {
  const next = keyframes.findIndex((each) => each > time);
  if (poses.length === 1 || next < 0) return poses.at(-1);
  if (next === 0) return poses[0];
  const [from, to] = [poses[next - 1], poses[next]];
  const share = (time - keyframes[next - 1]) / (keyframes[next] - keyframes[next - 1]);
  const sign = dot(from.slice(3), to.slice(3)) < 0 ? -1 : 1;
  return from.map((part, i) => part + share * (to[i] * (i < 3 ? 1 : sign) - part));
}

const turning = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

/** The convex outline of points in the picture. */
export function outlineOf(points) {
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const half = (run) => {
    const chain = [];
    for (const point of run) {
      while (chain.length > 1 && turning(chain.at(-2), chain.at(-1), point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  return [...half(sorted), ...half(sorted.reverse())];
}

export const holds = (outline, point) =>
  outline.length > 2 && outline.every((to, i) => turning(outline.at(i - 1), to, point) >= 0);

const keepsOut = (outline, points) =>
  outline.some((to, i) => points.every((point) => turning(outline.at(i - 1), to, point) <= 0));

export const overlap = (one, other) => !keepsOut(one, other) && !keepsOut(other, one);

// The tangent of half the field of view.
export const SLOPE = Math.tan(radians(11));

/** A shot looks at its `centre` from an `azimuth` and an `elevation`, and from `range` away. */
export class Camera {
  constructor({ centre, azimuth, elevation, range }, width, height) {
    const [flat, rise] = [level(azimuth), Math.sin(elevation)];
    this.back = add(times(flat, Math.cos(elevation)), [0, 0, rise]);
    this.up = add(times(flat, -rise), [0, 0, Math.cos(elevation)]);
    this.right = level(azimuth + Math.PI / 2);
    this.eye = add(centre, times(this.back, range));
    this.middle = [width / 2, height / 2];
    this.focal = height / 2 / SLOPE;
  }

  /** Pixels to a metre, at a point. */
  scale(point) {
    return this.focal / Math.max(0.005, dot(minus(this.eye, point), this.back));
  }

  project(point) {
    const [arm, scale] = [minus(point, this.eye), this.scale(point)];
    return add(this.middle, [scale * dot(arm, this.right), -scale * dot(arm, this.up)]);
  }
}
