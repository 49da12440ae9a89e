#pragma once

#include "libc.h"

#ifdef __cplusplus
extern "C" {
#endif

uint32_t crc32(const uint8_t *bytes, size_t size);
void sha256(const uint8_t *bytes, size_t size, uint8_t digest[32]);

#ifdef __cplusplus
}
#endif
