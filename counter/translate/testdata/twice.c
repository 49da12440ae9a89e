#include <immintrin.h>

__m256d twice(__m256d v) { return v + v; }
