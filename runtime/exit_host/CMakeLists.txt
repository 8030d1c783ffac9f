rowhook_folder(exit_host PUBLIC rowhook_ports rowhook_headers
                    PRIVATE Boost::filesystem fmt::fmt OpenSSL::Crypto PkgConfig::rapidjson PkgConfig::xxhash
                            Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(rowhook_exit_host PRIVATE ROWHOOK_VERSION="${PROJECT_VERSION}")

add_executable(rowhook-exit-host isolation/host_main.cpp)
target_link_libraries(rowhook-exit-host PRIVATE rowhook_exit_host rowhook_signal_guard)
set_target_properties(rowhook-exit-host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rowhook)
install(TARGETS rowhook-exit-host RUNTIME DESTINATION lib/rowhook)
