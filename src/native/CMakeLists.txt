ogham_library(native PUBLIC ogham_plan ogham_formats)
