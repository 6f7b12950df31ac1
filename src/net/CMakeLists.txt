find_package(absl CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)

ogham_library(net PUBLIC ogham_base
              PRIVATE ogham_formats absl::strings Boost::json Boost::url CURL::libcurl OpenSSL::SSL
                      OpenSSL::Crypto)
