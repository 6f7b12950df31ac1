ogham_library(exec PUBLIC ogham_plan ogham_segment)
