find_package(hwy CONFIG REQUIRED)
find_package(roaring CONFIG REQUIRED)

ogham_library(segment PUBLIC ogham_vector PRIVATE hwy::hwy hwy::hwy_contrib roaring::roaring)
