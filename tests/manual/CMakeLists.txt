add_executable(manual_load load.cpp)
target_link_libraries(manual_load PRIVATE rowhook_exit_test)
add_custom_target(test_manual ALL)
add_dependencies(test_manual manual_load rowhook rowhook_exits)
add_test(NAME manual COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py)
set_tests_properties(manual PROPERTIES TIMEOUT 900
                                       ENVIRONMENT "ROWHOOK_BUILD=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND}")
