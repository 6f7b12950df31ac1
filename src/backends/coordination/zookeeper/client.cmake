# Links ZooKeeper's C client from the prefix ZOOKEEPER_PREFIX, or else leaves ZooKeeper out.

include(CheckSourceCompiles)

file(GLOB zookeeper_archive "${ZOOKEEPER_PREFIX}/lib*/libzookeeper_mt.a"
     "${ZOOKEEPER_PREFIX}/lib/*/libzookeeper_mt.a")
# The prefix's other headers, which may be the whole system's, must not hide the toolchain's.
set(zookeeper_headers ${CMAKE_CURRENT_BINARY_DIR}/include)
if(zookeeper_archive)
  file(COPY ${ZOOKEEPER_PREFIX}/include/zookeeper DESTINATION ${zookeeper_headers})
  block()
    set(CMAKE_REQUIRED_INCLUDES ${zookeeper_headers})
    set(CMAKE_REQUIRED_LIBRARIES ${zookeeper_archive} Threads::Threads)
    check_source_compiles(CXX "#include <zookeeper/zookeeper.h>
                               int main() { return zoo_set_servers_resolution_delay(nullptr, 0); }"
                          ZOOKEEPER_LINKS)
  endblock()
endif()

if(ZOOKEEPER_LINKS)
  set(left_out ${CMAKE_CURRENT_LIST_DIR}/missing_client.cpp)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/session.cpp PROPERTIES
                              COMPILE_OPTIONS "-DTHREADED;-isystem;${zookeeper_headers}")
  target_link_libraries(ogham_backends PRIVATE ${zookeeper_archive})
else()
  message(WARNING "Building without ZooKeeper, whose C client is missing or does not link.")
  set(left_out ${CMAKE_CURRENT_LIST_DIR}/session.cpp ${CMAKE_CURRENT_LIST_DIR}/zookeeper.cpp)
endif()
set_source_files_properties(${left_out} PROPERTIES HEADER_FILE_ONLY ON)
