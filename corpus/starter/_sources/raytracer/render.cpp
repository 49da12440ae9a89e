#include "scene.h"

namespace raytracer {
namespace {

class Camera {
public:
  explicit Camera(const View &view) : view(view), forward(normalized(view.target - view.eye)) {
    double pixel = 2 * view.halfHeight / view.height;
    right = pixel * normalized(cross(forward, {0, 1, 0}));
    down = cross(forward, right);
  }

  Ray through(double x, double y) const {
    Vec offset = (x - view.width / 2.0) * right + (y - view.height / 2.0) * down;
    return {view.eye, normalized(forward + offset)};
  }

private:
  const View &view;
  Vec forward, right, down;
};

Vec sky(Vec direction) { return mix(splat(1), {0.4, 0.6, 1}, (direction[1] + 1) / 2); }

Vec trace(const Shape &world, Ray ray, Random &random) {
  constexpr int certainBounces = 3, maxBounces = 32;
  Vec throughput = splat(1);
  for (int bounces = 0; bounces < maxBounces; bounces++) {
    Hit hit;
    world.intersect(ray, hit);
    if (!hit.material)
      return throughput * sky(ray.direction);
    Bounce bounce = hit.material->scatter(ray, hit, random);
    ray = {ray.at(hit.distance), bounce.direction};
    throughput = throughput * bounce.tint;
    if (bounces >= certainBounces) {
      // Ends dim paths early and brightens the survivors to make up for it.
      double survival = max(throughput[0], max(throughput[1], throughput[2]));
      if (random.uniform() >= survival)
        break;
      throughput = 1 / survival * throughput;
    }
  }
  return {};
}

// Averages each pixel with the neighbours that resemble it, which keeps edges.
Vector<Vec> denoise(const Vector<Vec> &image, int width, int height) {
  Vector<Vec> smooth;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      Vec sum{};
      double total = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height)
            continue;
          Vec neighbour = image[(y + dy) * width + x + dx];
          Vec difference = neighbour - image[y * width + x];
          double weight = 1 / (1 + dx * dx + dy * dy + 200 * dot(difference, difference));
          sum = sum + weight * neighbour;
          total += weight;
        }
      smooth.push(1 / total * sum);
    }
  return smooth;
}

uint8_t toSrgb(double linear) {
  double encoded = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
  return uint8_t(255 * min(encoded, 1.0) + 0.5);
}

} // namespace

Vector<uint8_t> render(const Shape &world, const View &view) {
  Camera camera(view);
  Vector<Vec> image;
  for (int y = 0; y < view.height; y++) {
    Random random(y + 1);
    for (int x = 0; x < view.width; x++) {
      Vec sum{};
      for (int sample = 0; sample < view.samples; sample++) {
        double across = x + random.uniform(), down = y + random.uniform();
        sum = sum + trace(world, camera.through(across, down), random);
      }
      image.push(1.0 / view.samples * sum);
    }
  }
  Vector<uint8_t> bytes;
  for (const Vec &pixel : denoise(image, view.width, view.height))
    for (double channel : pixel.axis)
      bytes.push(toSrgb(channel));
  return bytes;
}

} // namespace raytracer
