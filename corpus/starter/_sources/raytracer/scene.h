// A path tracer for spheres, boxes, triangle meshes and distance fields.
#pragma once

#include "support.h"

namespace raytracer {

using namespace support;

constexpr double pi = 3.14159265358979323846, infinity = __builtin_inf();
// Hits nearer than this are the surface that the ray has just left.
constexpr double nearest = 1e-6;

struct Vec {
  double axis[3];

  double &operator[](int i) { return axis[i]; }
  double operator[](int i) const { return axis[i]; }
};

template <class Combine> Vec zip(Vec a, Vec b, Combine combine) {
  Vec result;
  for (int i = 0; i < 3; i++)
    result[i] = combine(a[i], b[i]);
  return result;
}

inline Vec splat(double x) { return {x, x, x}; }
inline Vec operator+(Vec a, Vec b) { return zip(a, b, [](double x, double y) { return x + y; }); }
inline Vec operator-(Vec a, Vec b) { return zip(a, b, [](double x, double y) { return x - y; }); }
inline Vec operator*(Vec a, Vec b) { return zip(a, b, [](double x, double y) { return x * y; }); }
inline Vec operator*(double scale, Vec v) { return splat(scale) * v; }
inline Vec operator-(Vec v) { return -1 * v; }
inline double dot(Vec a, Vec b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Vec normalized(Vec v) { return 1 / sqrt(dot(v, v)) * v; }
inline Vec mix(Vec a, Vec b, double t) { return a + t * (b - a); }

inline Vec cross(Vec a, Vec b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

struct Ray {
  Vec origin, direction; // The direction has unit length.

  Vec at(double distance) const { return origin + distance * direction; }
};

struct Bounds {
  Vec low = splat(infinity), high = splat(-infinity);

  Vec center() const { return mix(low, high, 0.5); }

  void include(const Bounds &other) {
    low = zip(low, other.low, min<double>);
    high = zip(high, other.high, max<double>);
  }

  double halfArea() const {
    Vec size = high - low;
    return size[0] * size[1] + size[1] * size[2] + size[2] * size[0];
  }

  // Narrows enter and leave to the part of the ray that is inside.
  bool clip(const Ray &ray, double &enter, double &leave) const {
    for (int i = 0; i < 3; i++) {
      double a = (low[i] - ray.origin[i]) / ray.direction[i];
      double b = (high[i] - ray.origin[i]) / ray.direction[i];
      enter = max(enter, min(a, b));
      leave = min(leave, max(a, b));
    }
    return enter <= leave;
  }
};

class Random {
public:
  explicit Random(uint64_t seed) : state(seed * 0x9e3779b97f4a7c15 | 1) {}

  double uniform() {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (state >> 11) * 0x1p-53;
  }

  Vec direction() {
    double z = 2 * uniform() - 1, angle = 2 * pi * uniform(), radius = sqrt(1 - z * z);
    return {radius * cos(angle), radius * sin(angle), z};
  }

private:
  uint64_t state;
};

struct Material;

struct Hit {
  double distance = infinity;
  Vec normal{}; // Points out of the shape.
  const Material *material = nullptr;
};

struct Bounce {
  Vec direction, tint;
};

struct Material {
  virtual ~Material() = default;
  virtual Bounce scatter(const Ray &ray, const Hit &hit, Random &random) const = 0;
};

Owner<Material> matte(Vec color);
Owner<Material> marble(Vec base, Vec vein, double scale);
Owner<Material> metal(Vec color, double roughness);
Owner<Material> glass(double refractiveIndex);

struct Shape {
  virtual ~Shape() = default;
  virtual Bounds bounds() const = 0;
  // Replaces hit if this shape is nearer.
  virtual void intersect(const Ray &ray, Hit &hit) const = 0;
};

Owner<Shape> sphere(Vec center, double radius, const Material &material);
Owner<Shape> box(Bounds extent, const Material &material);
Owner<Shape> torus(Vec center, double ring, double tube, int segments, const Material &material);
Owner<Shape> die(Vec center, double halfSide, const Material &material);
Owner<Shape> sponge(Vec center, double halfSide, const Material &material);
Owner<Shape> molecule(Vector<Vec> atoms, double radius, const Material &material);
Owner<Shape> group(Vector<Owner<Shape>> shapes);

struct View {
  Vec eye, target;
  double halfHeight; // Of the picture, at a distance of one.
  int width, height, samples;
};

// Returns rows of RGB bytes, top first.
Vector<uint8_t> render(const Shape &world, const View &view);

} // namespace raytracer
