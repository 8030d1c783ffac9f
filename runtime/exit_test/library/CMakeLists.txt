add_library(rowhook_testing SHARED testing.cpp)
target_link_libraries(rowhook_testing PUBLIC rowhook_headers PRIVATE rowhook_exit_test ${CMAKE_DL_LIBS})
# Nothing but the C functions of testing.hpp can clash with a user's symbols, or come to be relied on.
target_link_options(rowhook_testing PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                            LINKER:--as-needed)
set_target_properties(rowhook_testing PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS rowhook_testing LIBRARY DESTINATION lib)
