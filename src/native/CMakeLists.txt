find_package(absl CONFIG REQUIRED)

ogham_library(native PUBLIC ogham_plan ogham_formats ogham_timeline PRIVATE absl::strings Boost::json)
