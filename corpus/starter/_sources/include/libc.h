/* The parts of the C library that the benchmarks use. System headers would
   make the bitcode depend on the machine that compiled it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define NOTHROW noexcept
extern "C" {
#else
#define NOTHROW
#endif

void *malloc(size_t size) NOTHROW;
void *realloc(void *block, size_t size) NOTHROW;
void free(void *block) NOTHROW;
__attribute__((noreturn)) void abort(void) NOTHROW;
double strtod(const char *text, char **end) NOTHROW;
int snprintf(char *out, size_t size, const char *format, ...) NOTHROW;

void *memcpy(void *to, const void *from, size_t size) NOTHROW;
void *memset(void *to, int byte, size_t size) NOTHROW;
int memcmp(const void *a, const void *b, size_t size) NOTHROW;
size_t strlen(const char *text) NOTHROW;

double sqrt(double x) NOTHROW;
double sin(double x) NOTHROW;
double cos(double x) NOTHROW;
double fabs(double x) NOTHROW;
double floor(double x) NOTHROW;
double fmod(double x, double y) NOTHROW;
double pow(double x, double y) NOTHROW;

#ifdef __cplusplus
}
#endif

static inline void *resize_or_abort(void *block, size_t count, size_t size) {
  if (size && count > SIZE_MAX / size)
    abort();
  size_t bytes = count * size;
  block = realloc(block, bytes ? bytes : 1);
  if (!block)
    abort();
  return block;
}
