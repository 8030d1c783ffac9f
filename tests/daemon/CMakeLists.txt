foreach(build 1 2)
    rowhook_test_exit(daemon_stamp${build} libraries/stamp.cpp)
    target_compile_definitions(daemon_stamp${build} PRIVATE BUILD=${build})
endforeach()
# Some libraries can never be unloaded.
target_link_options(daemon_stamp2 PRIVATE LINKER:-z,nodelete)

rowhook_test(daemon LINK rowhook_servers PkgConfig::httplib NEEDS rowhook daemon_stamp1 daemon_stamp2)
if(ROWHOOK_WITH_POSTGRES)
    target_include_directories(test_daemon PRIVATE ..)
    target_sources(test_daemon PRIVATE ../sources/postgres/link.cpp)
endif()
# librdkafka starts C11 threads, in which the thread sanitizer crashes.
if(ROWHOOK_WITH_KAFKA AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
    target_sources(test_daemon PRIVATE ../sources/kafka/cluster.cpp)
    target_link_libraries(test_daemon PRIVATE PkgConfig::rdkafka)
    target_compile_definitions(test_daemon PRIVATE ROWHOOK_WITH_KAFKA)
endif()
