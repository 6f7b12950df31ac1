ogham_library(sql PUBLIC ogham_plan PRIVATE Boost::json)
