add_custom_target(test_package ALL)
add_dependencies(test_package rowhook_installed)
add_test(NAME package COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py)
set_tests_properties(package PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
                                        ENVIRONMENT "ROWHOOK_BUILD=${PROJECT_BINARY_DIR};CPACK=${CMAKE_CPACK_COMMAND}")

add_test(NAME unit COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_unit.py)
set_tests_properties(unit PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT "ROWHOOK_BUILD=${PROJECT_BINARY_DIR}")
