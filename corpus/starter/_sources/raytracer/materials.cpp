#include "scene.h"

namespace raytracer {
namespace {

Vec facing(const Ray &ray, Vec normal) { return dot(ray.direction, normal) < 0 ? normal : -normal; }
Vec reflect(Vec direction, Vec normal) { return direction - 2 * dot(direction, normal) * normal; }

Vec gradientAt(Vec corner) {
  uint64_t hash = 0;
  for (double coordinate : corner.axis)
    hash = (hash ^ hash >> 31 ^ int64_t(coordinate)) * 0x9e3779b97f4a7c15 + 1;
  return {int8_t(hash >> 56) / 128.0, int8_t(hash >> 48) / 128.0, int8_t(hash >> 40) / 128.0};
}

double gradientNoise(Vec point) {
  Vec cell{floor(point[0]), floor(point[1]), floor(point[2])}, inside = point - cell;
  Vec eased = inside * inside * (splat(3) - 2 * inside);
  double sum = 0;
  for (int index = 0; index < 8; index++) {
    Vec corner{double(index & 1), double(index >> 1 & 1), double(index >> 2)};
    Vec weight = corner * eased + (splat(1) - corner) * (splat(1) - eased);
    sum += weight[0] * weight[1] * weight[2] * dot(gradientAt(cell + corner), inside - corner);
  }
  return sum;
}

template <class Texture> class Diffuse final : public Material {
public:
  explicit Diffuse(Texture texture) : texture(texture) {}

  Bounce scatter(const Ray &ray, const Hit &hit, Random &random) const override {
    return {normalized(facing(ray, hit.normal) + random.direction()),
            texture(ray.at(hit.distance))};
  }

private:
  Texture texture;
};

template <class Texture> Owner<Material> diffuse(Texture texture) {
  return make<Diffuse<Texture>>(texture);
}

class Metal final : public Material {
public:
  Metal(Vec color, double roughness) : color(color), roughness(roughness) {}

  Bounce scatter(const Ray &ray, const Hit &hit, Random &random) const override {
    Vec direction = normalized(reflect(ray.direction, hit.normal) + roughness * random.direction());
    return {direction, dot(direction, facing(ray, hit.normal)) > 0 ? color : Vec{}};
  }

private:
  Vec color;
  double roughness;
};

class Glass final : public Material {
public:
  explicit Glass(double index) : index(index) {}

  Bounce scatter(const Ray &ray, const Hit &hit, Random &random) const override {
    Vec normal = facing(ray, hit.normal);
    double ratio = dot(ray.direction, hit.normal) < 0 ? 1 / index : index;
    double cosine = -dot(ray.direction, normal);
    double squaredSine = ratio * ratio * (1 - cosine * cosine);
    double headOn = pow((1 - index) / (1 + index), 2);
    if (squaredSine > 1 || random.uniform() < headOn + (1 - headOn) * pow(1 - cosine, 5))
      return {reflect(ray.direction, normal), splat(1)};
    return {ratio * ray.direction + (ratio * cosine - sqrt(1 - squaredSine)) * normal, splat(1)};
  }

private:
  double index;
};

} // namespace

Owner<Material> matte(Vec color) {
  return diffuse([=](Vec) { return color; });
}

Owner<Material> marble(Vec base, Vec vein, double scale) {
  return diffuse([=](Vec point) {
    double turbulence = 0;
    for (int frequency = 1; frequency <= 16; frequency *= 2)
      turbulence += fabs(gradientNoise(scale * frequency * point)) / frequency;
    return mix(vein, base, fabs(sin(scale * point[0] + 6 * turbulence)));
  });
}

Owner<Material> metal(Vec color, double roughness) { return make<Metal>(color, roughness); }
Owner<Material> glass(double refractiveIndex) { return make<Glass>(refractiveIndex); }

} // namespace raytracer
