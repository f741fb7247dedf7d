/* simd.h: VECTORISED compiles a function once for each instruction set, and the loader picks the best that
 * the processor has. The results are identical, since contraction and reassociation are off. Sanitised builds
 * have the scalar version alone, so the tests compare the two. */
#pragma once
#include <stdint.h>
#include <stdlib.h> /* defines __GLIBC__ */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* Packs 64 flags, each 0 or -1, into a word. Compilers do not find the one instruction that does it. */
static inline uint64_t word_of_flags(const int8_t *flags)
{
    uint64_t word = 0;

#ifdef __SSE2__
    for (int i = 0; i < 64; i += 16)
        word |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const void *)(flags + i))) << i;
#else
    for (int i = 0; i < 64; i++)
        word |= (uint64_t)(flags[i] & 1) << i;
#endif
    return word;
}

static inline uint16_t high_half(uint16_t a, uint16_t b) /* of the product, which is one instruction too */
{
    return (uint16_t)((uint32_t)a * b >> 16);
}
