// Finite differences on square grids of 2^k + 1 points a side, zero on the edge.
#include "scalar.h"

namespace numeric {

template <class T> struct Stencil {
  using Grid = Matrix<T>;

  static void diffuse(Grid from, Grid to, T rate) {
    forInterior(from, [&](int i, int j) { to[i][j] = from[i][j] + rate * laplacian(from, i, j); });
  }

  // One leapfrog step of the wave equation; previous becomes the next state.
  static void propagate(Grid previous, Grid current, Grid squaredSpeed) {
    forInterior(current, [&](int i, int j) {
      previous[i][j] =
          2 * current[i][j] - previous[i][j] + squaredSpeed[i][j] * laplacian(current, i, j);
    });
  }

  // Red-black Gauss-Seidel for laplacian(u) = f.
  static void relax(Grid u, Grid f, int sweeps) {
    for (int pass = 0; pass < 2 * sweeps; pass++)
      for (int i = 1; i < u.rows - 1; i++)
        for (int j = 1 + (i + pass) % 2; j < u.columns - 1; j += 2)
          u[i][j] += (laplacian(u, i, j) - f[i][j]) / 4;
  }

  // One multigrid V-cycle for laplacian(u) = f.
  static void cycle(Grid u, Grid f) {
    relax(u, f, 2);
    if (u.rows <= 3)
      return;
    Scratch residual(u.rows), coarseF(u.rows / 2 + 1), coarseU(u.rows / 2 + 1);
    forInterior(u, [&](int i, int j) { residual[i][j] = f[i][j] - laplacian(u, i, j); });
    forInterior(coarseF, [&](int i, int j) {
      constexpr T weights[] = {0.5, 1, 0.5};
      for (int di = -1; di <= 1; di++)
        for (int dj = -1; dj <= 1; dj++)
          coarseF[i][j] += weights[di + 1] * weights[dj + 1] * residual[2 * i + di][2 * j + dj];
    });
    cycle(coarseU, coarseF);
    forInterior(u, [&](int i, int j) {
      const T *above = coarseU[i / 2], *below = coarseU[(i + 1) / 2];
      u[i][j] += (above[j / 2] + above[(j + 1) / 2] + below[j / 2] + below[(j + 1) / 2]) / 4;
    });
    relax(u, f, 2);
  }

private:
  struct Scratch : Grid {
    explicit Scratch(int side) : Grid{new T[size_t(side) * side](), side, side} {}
    Scratch(const Scratch &) = delete;
    ~Scratch() { delete[] this->data; }
  };

  static T laplacian(Grid u, int i, int j) {
    return u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j];
  }

  template <class Visit> static void forInterior(Grid grid, Visit visit) {
    for (int i = 1; i < grid.rows - 1; i++)
      for (int j = 1; j < grid.columns - 1; j++)
        visit(i, j);
  }
};

template struct Stencil<float>;
template struct Stencil<double>;

} // namespace numeric
