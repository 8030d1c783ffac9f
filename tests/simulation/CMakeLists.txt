rowhook_test_exit(simulation_exit simulator/exits/obedient.cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS simulator/*.cpp)
add_executable(simulate ${sources})
target_link_libraries(simulate PRIVATE rowhook_drivers fmt::fmt SQLite::SQLite3 Threads::Threads)
target_include_directories(simulate PRIVATE simulator)
target_compile_definitions(simulate PRIVATE EXIT_LIBRARY="$<TARGET_FILE:simulation_exit>")
target_compile_options(simulate PRIVATE $<$<CONFIG:Release>:-O1>)
add_dependencies(simulate simulation_exit)

rowhook_test(simulation NEEDS simulate)
