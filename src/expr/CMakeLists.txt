find_package(re2 CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)

ogham_library(expr PUBLIC ogham_vector PRIVATE ogham_segment absl::strings re2::re2 utf8proc::utf8proc)
