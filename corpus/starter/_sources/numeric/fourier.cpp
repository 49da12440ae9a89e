// Radix-2 Fourier transforms. Every size is a power of two.
#include "scalar.h"

namespace numeric {

template <class T> class Fourier {
public:
  using Sample = Complex<T>;

  explicit Fourier(int size) : size(size), roots(new Sample[size]) {
    for (int i = 0; i < size; i++)
      roots[i] = Sample::unit(-2 * pi * i / size);
  }
  Fourier(const Fourier &) = delete;
  ~Fourier() { delete[] roots; }

  void forward(Sample *data, ptrdiff_t stride = 1) const { transform<false>(data, stride); }

  void inverse(Sample *data, ptrdiff_t stride = 1) const {
    transform<true>(data, stride);
    for (int i = 0; i < size; i++)
      data[i * stride] = data[i * stride] * (T(1) / size);
  }

  void forwardSquare(Matrix<Sample> image) const {
    for (int row = 0; row < size; row++)
      forward(image[row]);
    for (int column = 0; column < size; column++)
      forward(image.data + column, size);
  }

  // Leaves the circular convolution in signal and overwrites kernel.
  void convolve(Sample *signal, Sample *kernel) const {
    forward(signal);
    forward(kernel);
    for (int i = 0; i < size; i++)
      signal[i] = signal[i] * kernel[i];
    inverse(signal);
  }

  // Averages half-overlapping Hann windows into size / 2 + 1 bins.
  void powerSpectrum(const T *signal, int length, Sample *scratch, T *power) const {
    int half = size / 2, windows = length / half - 1;
    for (int bin = 0; bin <= half; bin++)
      power[bin] = 0;
    for (int window = 0; window < windows; window++) {
      for (int i = 0; i < size; i++)
        scratch[i] = signal[window * half + i] * (1 - roots[i].re) / 2;
      forward(scratch);
      for (int bin = 0; bin <= half; bin++)
        power[bin] += squaredMagnitude(scratch[bin]) / windows;
    }
  }

private:
  template <bool Inverse> void transform(Sample *data, ptrdiff_t stride) const {
    for (int i = 1, reversed = 0; i < size; i++) {
      int bit = size / 2;
      for (; reversed & bit; bit /= 2)
        reversed ^= bit;
      reversed |= bit;
      if (i < reversed)
        exchange(data[i * stride], data[reversed * stride]);
    }
    for (int half = 1; half < size; half *= 2) {
      int step = size / (2 * half);
      for (int start = 0; start < size; start += 2 * half)
        for (int k = 0; k < half; k++) {
          Sample &even = data[(start + k) * stride], &odd = data[(start + k + half) * stride];
          Sample turned = odd * (Inverse ? conjugate(roots[k * step]) : roots[k * step]);
          odd = even - turned;
          even += turned;
        }
    }
  }

  int size;
  Sample *roots;
};

template class Fourier<float>;
template class Fourier<double>;

} // namespace numeric
