find_package(roaring CONFIG REQUIRED)

ogham_library(segment PUBLIC ogham_vector PRIVATE roaring::roaring)
