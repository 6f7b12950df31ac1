find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)

ogham_library(net PUBLIC ogham_base
              PRIVATE ogham_formats Boost::json Boost::url CURL::libcurl OpenSSL::SSL OpenSSL::Crypto)
