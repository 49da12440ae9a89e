// Iterative solvers for square sparse systems.
#include "scalar.h"
#include "support.h"

namespace numeric {

template <class T> class SparseMatrix {
public:
  using Column = support::Vector<T>;

  explicit SparseMatrix(Matrix<T> dense) : size(dense.rows) {
    rowStarts.push(0);
    for (int i = 0; i < size; i++) {
      for (int j = 0; j < size; j++)
        if (squaredMagnitude(dense[i][j]) != 0)
          entries.push({j, dense[i][j]});
      rowStarts.push(int(entries.size()));
    }
  }

  void multiply(const Column &x, Column &product) const {
    for (int i = 0; i < size; i++) {
      T sum = 0;
      for (int at = rowStarts[i]; at < rowStarts[i + 1]; at++)
        sum += entries[at].value * x[entries[at].column];
      product[i] = sum;
    }
  }

  // Conjugate gradients, for a Hermitian positive definite matrix.
  Column solveHermitian(Column residual, double tolerance) const {
    Column x(size), direction = residual, image(size);
    T error = dot(residual, residual);
    for (int steps = 0; !converged(error, tolerance, steps); steps++) {
      multiply(direction, image);
      T length = error / dot(direction, image), previous = error;
      for (int i = 0; i < size; i++) {
        x[i] += length * direction[i];
        residual[i] -= length * image[i];
      }
      error = dot(residual, residual);
      for (int i = 0; i < size; i++)
        direction[i] = residual[i] + error / previous * direction[i];
    }
    return x;
  }

  // Stabilized biconjugate gradients, for any other matrix.
  Column solve(const Column &b, double tolerance) const {
    Column x(size), residual = b, direction = b, image(size), correction(size);
    T overlap = dot(b, residual);
    for (int steps = 0; !converged(dot(residual, residual), tolerance, steps); steps++) {
      multiply(direction, image);
      T length = overlap / dot(b, image), previous = overlap;
      for (int i = 0; i < size; i++) {
        x[i] += length * direction[i];
        residual[i] -= length * image[i];
      }
      if (converged(dot(residual, residual), tolerance, steps))
        break;
      multiply(residual, correction);
      T damping = dot(correction, residual) / dot(correction, correction);
      for (int i = 0; i < size; i++) {
        x[i] += damping * residual[i];
        residual[i] -= damping * correction[i];
      }
      overlap = dot(b, residual);
      T carry = overlap / previous * (length / damping);
      for (int i = 0; i < size; i++)
        direction[i] = residual[i] + carry * (direction[i] - damping * image[i]);
    }
    return x;
  }

private:
  struct Entry {
    int column;
    T value;
  };

  T dot(const Column &x, const Column &y) const {
    T sum = 0;
    for (int i = 0; i < size; i++)
      sum += conjugate(x[i]) * y[i];
    return sum;
  }

  bool converged(T squaredError, double tolerance, int steps) const {
    if (steps > 10 * size)
      throw support::Error("the solver does not converge");
    return sqrt(squaredMagnitude(squaredError)) <= tolerance * tolerance;
  }

  int size;
  support::Vector<int> rowStarts;
  support::Vector<Entry> entries;
};

template class SparseMatrix<float>;
template class SparseMatrix<double>;
template class SparseMatrix<Complex<double>>;

} // namespace numeric
