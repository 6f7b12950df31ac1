ogham_library(sql PUBLIC ogham_plan ogham_formats PRIVATE Boost::json)
