rowhook_folder(cli PUBLIC rowhook_wiring rowhook_format rowhook_cases PRIVATE Boost::program_options)

add_executable(rowhook main.cpp)
target_link_libraries(rowhook PRIVATE rowhook_cli)
target_compile_definitions(rowhook PRIVATE ROWHOOK_VERSION="${PROJECT_VERSION}")
install(TARGETS rowhook)
