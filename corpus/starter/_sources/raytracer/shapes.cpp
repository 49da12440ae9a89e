#include "scene.h"

namespace raytracer {
namespace {

class Sphere final : public Shape {
public:
  Sphere(Vec center, double radius, const Material &material)
      : center(center), radius(radius), material(material) {}

  Bounds bounds() const override { return {center - splat(radius), center + splat(radius)}; }

  void intersect(const Ray &ray, Hit &hit) const override {
    Vec offset = center - ray.origin;
    double middle = dot(offset, ray.direction);
    double discriminant = middle * middle - dot(offset, offset) + radius * radius;
    if (discriminant < 0)
      return;
    double half = sqrt(discriminant);
    double distance = middle - half > nearest ? middle - half : middle + half;
    if (distance > nearest && distance < hit.distance)
      hit = {distance, 1 / radius * (ray.at(distance) - center), &material};
  }

private:
  Vec center;
  double radius;
  const Material &material;
};

class Box final : public Shape {
public:
  Box(Bounds extent, const Material &material) : extent(extent), material(material) {}

  Bounds bounds() const override { return extent; }

  void intersect(const Ray &ray, Hit &hit) const override {
    double enter = -infinity, leave = infinity;
    if (!extent.clip(ray, enter, leave))
      return;
    double distance = enter > nearest ? enter : leave;
    if (distance <= nearest || distance >= hit.distance)
      return;
    Vec offset = zip(ray.at(distance) - extent.center(), extent.high - extent.low,
                     [](double x, double size) { return x / size; });
    int face = 0;
    for (int i = 1; i < 3; i++)
      if (fabs(offset[i]) > fabs(offset[face]))
        face = i;
    hit = {distance, {}, &material};
    hit.normal[face] = offset[face] < 0 ? -1 : 1;
  }

private:
  Bounds extent;
  const Material &material;
};

struct Vertex {
  Vec position, normal;
};

struct Triangle {
  Vertex corners[3];
  const Material *material;

  Bounds bounds() const {
    Bounds all;
    for (const Vertex &corner : corners)
      all.include({corner.position, corner.position});
    return all;
  }

  void intersect(const Ray &ray, Hit &hit) const {
    const auto &[a, b, c] = corners;
    Vec ab = b.position - a.position, ac = c.position - a.position;
    Vec offset = ray.origin - a.position, p = cross(ray.direction, ac), q = cross(offset, ab);
    double determinant = dot(ab, p);
    if (determinant == 0)
      return;
    double u = dot(offset, p) / determinant, v = dot(ray.direction, q) / determinant;
    double distance = dot(ac, q) / determinant;
    if (u >= 0 && v >= 0 && u + v <= 1 && distance > nearest && distance < hit.distance)
      hit = {distance, normalized((1 - u - v) * a.normal + u * b.normal + v * c.normal), material};
  }
};

const Triangle &shapeOf(const Triangle &triangle) { return triangle; }
const Shape &shapeOf(const Owner<Shape> &shape) { return *shape; }

// A bounding volume hierarchy, split by the surface area heuristic.
template <class Item> class Hierarchy final : public Shape {
public:
  explicit Hierarchy(Vector<Item> contents) : items(move(contents)) { build(0, items.size()); }

  Bounds bounds() const override { return nodes[0].bounds; }

  void intersect(const Ray &ray, Hit &hit) const override {
    for (size_t at = 0; at < nodes.size();) {
      const Node &node = nodes[at];
      double enter = 0, leave = hit.distance;
      if (!node.bounds.clip(ray, enter, leave)) {
        at = node.afterSubtree;
        continue;
      }
      if (node.afterSubtree == ++at)
        for (size_t i = node.first; i < node.last; i++)
          shapeOf(items[i]).intersect(ray, hit);
    }
  }

private:
  static constexpr int bins = 8;

  struct Node {
    Bounds bounds;
    size_t first, last, afterSubtree;
  };

  struct Bin {
    Bounds bounds;
    size_t count = 0;

    double cost() const { return count ? count * bounds.halfArea() : infinity; }

    void include(const Bin &other) {
      bounds.include(other.bounds);
      count += other.count;
    }
  };

  static int binOf(const Item &item, const Bounds &all, int axis) {
    double size = all.high[axis] - all.low[axis];
    double offset = shapeOf(item).bounds().center()[axis] - all.low[axis];
    return size > 0 ? min(int(bins * offset / size), bins - 1) : 0;
  }

  // Returns the start of the second half, or first if splitting does not pay.
  size_t split(size_t first, size_t last, const Bounds &all) {
    double bestCost = (last - first - 1.0) * all.halfArea();
    int bestAxis = 0, bestCut = 0;
    for (int axis = 0; axis < 3; axis++) {
      Bin filled[bins], above[bins + 1], below;
      for (size_t i = first; i < last; i++)
        filled[binOf(items[i], all, axis)].include({shapeOf(items[i]).bounds(), 1});
      for (int cut = bins - 1; cut > 0; cut--) {
        above[cut] = above[cut + 1];
        above[cut].include(filled[cut]);
      }
      for (int cut = 1; cut < bins; cut++) {
        below.include(filled[cut - 1]);
        if (double cost = below.cost() + above[cut].cost(); cost < bestCost) {
          bestCost = cost;
          bestAxis = axis;
          bestCut = cut;
        }
      }
    }
    size_t middle = first;
    for (size_t i = first; i < last; i++)
      if (binOf(items[i], all, bestAxis) < bestCut)
        swap(items[i], items[middle++]);
    return middle;
  }

  void build(size_t first, size_t last) {
    Bounds all;
    for (size_t i = first; i < last; i++)
      all.include(shapeOf(items[i]).bounds());
    size_t index = nodes.size();
    nodes.push({all, first, last, 0});
    if (size_t middle = split(first, last, all); middle != first) {
      build(first, middle);
      build(middle, last);
    }
    nodes[index].afterSubtree = nodes.size();
  }

  Vector<Item> items;
  Vector<Node> nodes;
};

} // namespace

Owner<Shape> sphere(Vec center, double radius, const Material &material) {
  return make<Sphere>(center, radius, material);
}

Owner<Shape> box(Bounds extent, const Material &material) { return make<Box>(extent, material); }

Owner<Shape> torus(Vec center, double ring, double tube, int segments, const Material &material) {
  auto vertex = [&](int i, int j) {
    double around = 2 * pi * i / segments, across = 2 * pi * j / segments;
    Vec outward{cos(around), 0, sin(around)};
    Vec normal = cos(across) * outward + Vec{0, sin(across), 0};
    return Vertex{center + ring * outward + tube * normal, normal};
  };
  Vector<Triangle> mesh;
  for (int i = 0; i < segments; i++)
    for (int j = 0; j < segments; j++) {
      Vertex start = vertex(i, j), opposite = vertex(i + 1, j + 1);
      mesh.push({{start, vertex(i + 1, j), opposite}, &material});
      mesh.push({{start, opposite, vertex(i, j + 1)}, &material});
    }
  return make<Hierarchy<Triangle>>(move(mesh));
}

Owner<Shape> group(Vector<Owner<Shape>> shapes) {
  return make<Hierarchy<Owner<Shape>>>(move(shapes));
}

} // namespace raytracer
