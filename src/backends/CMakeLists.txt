find_package(SQLite3 REQUIRED)

ogham_library(backends PUBLIC ogham_timeline ogham_vector PRIVATE Boost::json SQLite3::SQLite3)
