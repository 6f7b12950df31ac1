find_package(hwy CONFIG REQUIRED)

ogham_library(exec PUBLIC ogham_plan ogham_segment PRIVATE hwy::hwy_contrib)
