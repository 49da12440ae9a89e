// Dense factorizations and solvers.
#include "scalar.h"

namespace numeric {

template <class T> struct Dense {
  static void multiply(Matrix<T> a, Matrix<T> b, Matrix<T> product) {
    constexpr int tile = 64;
    for (int i = 0; i < product.rows; i++)
      for (int j = 0; j < product.columns; j++)
        product[i][j] = 0;
    for (int first = 0; first < a.columns; first += tile) {
      int last = first + tile < a.columns ? first + tile : a.columns;
      for (int i = 0; i < a.rows; i++)
        for (int k = first; k < last; k++)
          addScaled(product[i], b[k], a[i][k], b.columns);
    }
  }

  // LU with partial pivoting, in place. Fails on a singular matrix.
  static bool factorLU(Matrix<T> a, int *pivots) {
    for (int k = 0; k < a.rows; k++) {
      int best = k;
      for (int i = k + 1; i < a.rows; i++)
        if (squaredMagnitude(a[i][k]) > squaredMagnitude(a[best][k]))
          best = i;
      if (squaredMagnitude(a[best][k]) == 0)
        return false;
      pivots[k] = best;
      for (int j = 0; j < a.columns; j++)
        exchange(a[k][j], a[best][j]);
      for (int i = k + 1; i < a.rows; i++) {
        a[i][k] = a[i][k] / a[k][k];
        addScaled(a[i] + k + 1, a[k] + k + 1, T(0) - a[i][k], a.columns - k - 1);
      }
    }
    return true;
  }

  static void solveLU(Matrix<T> lu, const int *pivots, T *x) {
    for (int i = 0; i < lu.rows; i++) {
      exchange(x[i], x[pivots[i]]);
      for (int j = 0; j < i; j++)
        x[i] -= lu[i][j] * x[j];
    }
    substituteBack(lu, x);
  }

  // Leaves L of A = L L* in the lower triangle. A must be positive definite.
  static bool factorCholesky(Matrix<T> a) {
    for (int i = 0; i < a.rows; i++) {
      for (int j = 0; j < i; j++)
        a[i][j] = (a[i][j] - dot(a[j], a[i], j)) / a[j][j];
      double remainder = sqrt(squaredMagnitude(a[i][i]));
      for (int j = 0; j < i; j++)
        remainder -= squaredMagnitude(a[i][j]);
      if (remainder <= 0)
        return false;
      a[i][i] = T(sqrt(remainder));
    }
    return true;
  }

  // Minimizes |A x - b| by Givens rotations. Overwrites A; x replaces the start of b.
  static void leastSquares(Matrix<T> a, T *b) {
    for (int k = 0; k < a.columns; k++)
      for (int i = k + 1; i < a.rows; i++) {
        if (squaredMagnitude(a[i][k]) == 0)
          continue;
        T radius = T(sqrt(squaredMagnitude(a[k][k]) + squaredMagnitude(a[i][k])));
        T c = a[k][k] / radius, s = a[i][k] / radius;
        for (int j = k; j < a.columns; j++)
          rotate(a[k][j], a[i][j], c, s);
        rotate(b[k], b[i], c, s);
      }
    substituteBack(a, b);
  }

private:
  static T dot(const T *x, const T *y, int size) {
    T sum = 0;
    for (int i = 0; i < size; i++)
      sum += conjugate(x[i]) * y[i];
    return sum;
  }

  static void addScaled(T *to, const T *from, T scale, int size) {
    for (int i = 0; i < size; i++)
      to[i] += scale * from[i];
  }

  static void rotate(T &upper, T &lower, T c, T s) {
    T rotated = conjugate(c) * upper + conjugate(s) * lower;
    lower = c * lower - s * upper;
    upper = rotated;
  }

  static void substituteBack(Matrix<T> upper, T *x) {
    for (int i = upper.columns - 1; i >= 0; i--) {
      for (int j = i + 1; j < upper.columns; j++)
        x[i] -= upper[i][j] * x[j];
      x[i] = x[i] / upper[i][i];
    }
  }
};

template struct Dense<float>;
template struct Dense<double>;
template struct Dense<Complex<float>>;
template struct Dense<Complex<double>>;

} // namespace numeric
