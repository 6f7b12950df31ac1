ogham_library(timeline PUBLIC ogham_vector)
