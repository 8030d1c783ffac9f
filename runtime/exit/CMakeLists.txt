rowhook_folder(exit PUBLIC rowhook_ports rowhook_headers
                    PRIVATE Boost::filesystem fmt::fmt PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(rowhook_exit PRIVATE ROWHOOK_VERSION="${PROJECT_VERSION}")
