ogham_library(timeline PUBLIC ogham_base)
