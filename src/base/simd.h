/* simd.h: VECTORISED compiles a function once for each instruction set, and the loader picks the best that
 * the processor has. The results are identical, since contraction and reassociation are off. Sanitised builds
 * have the scalar version alone, so the tests compare the two. */
#pragma once
#include <stdlib.h> /* defines __GLIBC__ */

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif
