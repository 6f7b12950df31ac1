find_package(CURL REQUIRED)

ogham_library(net PUBLIC ogham_base PRIVATE Boost::json Boost::url CURL::libcurl)
