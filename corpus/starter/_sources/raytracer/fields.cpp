// Shapes given by a field: a signed lower bound on the distance to the surface.
#include "scene.h"

namespace raytracer {
namespace {

double length(Vec v) { return sqrt(dot(v, v)); }
Vec absolute(Vec v) { return {fabs(v[0]), fabs(v[1]), fabs(v[2])}; }

template <class Field> class Implicit final : public Shape {
public:
  Implicit(Field field, Bounds extent, const Material &material)
      : field(move(field)), extent(extent), material(material) {}

  Bounds bounds() const override { return extent; }

  void intersect(const Ray &ray, Hit &hit) const override {
    double distance = 20 * contact, limit = hit.distance;
    if (!extent.clip(ray, distance, limit))
      return;
    for (int step = 0; step < maxSteps && distance < limit; step++) {
      double clearance = fabs(field(ray.at(distance)));
      if (clearance < contact) {
        hit = {distance, normalAt(ray.at(distance)), &material};
        return;
      }
      distance += clearance;
    }
  }

private:
  static constexpr double contact = 1e-5;
  static constexpr int maxSteps = 256;

  Vec normalAt(Vec point) const {
    Vec slope;
    for (int axis = 0; axis < 3; axis++) {
      Vec nudge{};
      nudge[axis] = contact;
      slope[axis] = field(point + nudge) - field(point - nudge);
    }
    return normalized(slope);
  }

  Field field;
  Bounds extent;
  const Material &material;
};

// Scales and moves a field that fits in the cube from -1 to 1.
template <class Field>
Owner<Shape> place(Field field, Vec center, double scale, const Material &material) {
  auto placed = [=](Vec point) { return scale * field(1 / scale * (point - center)); };
  Bounds extent{center - splat(scale), center + splat(scale)};
  return make<Implicit<decltype(placed)>>(placed, extent, material);
}

auto ball(Vec center, double radius) {
  return [=](Vec point) { return length(point - center) - radius; };
}

auto cube(double rounding) {
  return [=](Vec point) {
    Vec beyond = absolute(point) - splat(1 - rounding);
    double inside = min(max(beyond[0], max(beyond[1], beyond[2])), 0.0);
    return length(zip(beyond, Vec{}, max<double>)) + inside - rounding;
  };
}

template <class Solid, class Hole> auto carve(Solid solid, Hole hole) {
  return [=](Vec point) { return max(solid(point), -hole(point)); };
}

double smoothMin(double a, double b, double reach) {
  double overlap = max(reach - fabs(a - b), 0.0);
  return min(a, b) - overlap * overlap / (4 * reach);
}

double rodDistance(Vec point, Vec from, Vec to) {
  double along = dot(point - from, to - from) / dot(to - from, to - from);
  return length(point - mix(from, to, min(max(along, 0.0), 1.0)));
}

double pips(Vec point) {
  // A bit for each place of a 3 by 3 grid; opposite faces add up to seven.
  constexpr int faces[3][2] = {{0020, 0555}, {0401, 0525}, {0421, 0505}};
  double closest = infinity;
  for (int axis = 0; axis < 3; axis++) {
    bool behind = point[axis] < 0;
    for (int place = 0; place < 9; place++) {
      if (!(faces[axis][behind] >> place & 1))
        continue;
      Vec center;
      center[axis] = behind ? -1.1 : 1.1;
      center[(axis + 1) % 3] = 0.5 * (place % 3 - 1);
      center[(axis + 2) % 3] = 0.5 * (place / 3 - 1);
      closest = min(closest, ball(center, 0.2)(point));
    }
  }
  return closest;
}

double spongeTunnels(Vec point) {
  double closest = infinity, scale = 1;
  for (int level = 0; level < 4; level++, scale *= 3) {
    Vec wall;
    for (int axis = 0; axis < 3; axis++) {
      double cell = (scale * point[axis] + 1) / 2;
      wall[axis] = fabs(2 * (cell - floor(cell)) - 1) - 1.0 / 3;
    }
    for (int axis = 0; axis < 3; axis++)
      closest = min(closest, max(wall[axis], wall[(axis + 1) % 3]) / scale);
  }
  return closest;
}

} // namespace

Owner<Shape> die(Vec center, double halfSide, const Material &material) {
  return place(carve(cube(0.15), [](Vec point) { return pips(point); }), center, halfSide,
               material);
}

Owner<Shape> sponge(Vec center, double halfSide, const Material &material) {
  return place(carve(cube(0), [](Vec point) { return spongeTunnels(point); }), center, halfSide,
               material);
}

// Each atom is bonded to the one before it.
Owner<Shape> molecule(Vector<Vec> atoms, double radius, const Material &material) {
  Bounds extent;
  for (Vec atom : atoms)
    extent.include({atom - splat(2 * radius), atom + splat(2 * radius)});
  auto field = [atoms = move(atoms), radius](Vec point) {
    double balls = infinity, rods = infinity;
    for (Vec atom : atoms)
      balls = min(balls, ball(atom, radius)(point));
    for (size_t i = 1; i < atoms.size(); i++)
      rods = min(rods, rodDistance(point, atoms[i - 1], atoms[i]) - radius / 3);
    return smoothMin(balls, rods, radius / 2);
  };
  return make<Implicit<decltype(field)>>(move(field), extent, material);
}

} // namespace raytracer
