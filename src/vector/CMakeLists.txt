find_package(hwy CONFIG REQUIRED)

ogham_library(vector PUBLIC ogham_base PRIVATE hwy::hwy)
