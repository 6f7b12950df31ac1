ogham_library(plan PUBLIC ogham_expr ogham_timeline)
