#pragma once

/// Compiles a function of plain loops for each vector width, and picks one when the program starts.
#ifdef __x86_64__
#define OGHAM_VECTORISED __attribute__((target_clones("avx512dq", "avx2", "default")))
#else
#define OGHAM_VECTORISED
#endif
