// The number types that the numeric kernels are instantiated for.
#pragma once

#include "libc.h"

namespace numeric {

constexpr double pi = 3.14159265358979323846;

template <class T> struct Complex {
  T re, im;

  Complex(T re = 0, T im = 0) : re(re), im(im) {}
  static Complex unit(double angle) { return {T(cos(angle)), T(sin(angle))}; }

  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend Complex operator/(Complex a, Complex b) {
    T scale = b.re * b.re + b.im * b.im;
    return {(a.re * b.re + a.im * b.im) / scale, (a.im * b.re - a.re * b.im) / scale};
  }
  Complex &operator+=(Complex other) { return *this = *this + other; }
  Complex &operator-=(Complex other) { return *this = *this - other; }
};

template <class T> T conjugate(T x) { return x; }
template <class T> Complex<T> conjugate(Complex<T> x) { return {x.re, -x.im}; }
template <class T> T squaredMagnitude(T x) { return x * x; }
template <class T> T squaredMagnitude(Complex<T> x) { return x.re * x.re + x.im * x.im; }

template <class T> void exchange(T &a, T &b) {
  T first = a;
  a = b;
  b = first;
}

// A row-major view of memory that the caller owns.
template <class T> struct Matrix {
  T *data;
  int rows, columns;

  T *operator[](int row) const { return data + ptrdiff_t(row) * columns; }
};

} // namespace numeric
