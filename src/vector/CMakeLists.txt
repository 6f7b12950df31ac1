find_package(hwy CONFIG REQUIRED)

ogham_library(vector PUBLIC ogham_base hwy::hwy PRIVATE Boost::json)

# Each SIMD target is another compilation of the kernels. These add nothing to their neighbours.
target_compile_definitions(ogham_vector PUBLIC
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
