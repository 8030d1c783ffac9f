find_package(doctest REQUIRED)

# The suites that the thread sanitizer builds and runs.
set(threaded_suites apply daemon exit_host sources_postgres)
add_custom_target(threaded_tests)

# rowhook_test(NAME [LINK libraries...] [NEEDS targets...])
#
# Makes one doctest program from the sources of the current folder. NEEDS are built first and not linked.
function(rowhook_test name)
    cmake_parse_arguments(arg "" "" "LINK;NEEDS" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE rowhook_harness ${arg_LINK})
    # Tests spend their time in the product, so optimising them would only slow the build.
    target_compile_options(test_${name} PRIVATE -O0)
    if(arg_NEEDS)
        add_dependencies(test_${name} ${arg_NEEDS})
    endif()
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
    if(name IN_LIST threaded_suites)
        set_tests_properties(${name} PROPERTIES LABELS threads)
        add_dependencies(threaded_tests test_${name})
    endif()
endfunction()

# rowhook_test_exit(NAME sources...) builds a library that tests find with harness::exit_library("NAME").
function(rowhook_test_exit name)
    add_library(${name} MODULE ${ARGN})
    target_link_libraries(${name} PRIVATE rowhook_headers)
    target_compile_options(${name} PRIVATE -O0)
    set_target_properties(${name} PROPERTIES PREFIX "" CXX_STANDARD 17
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-exits)
endfunction()

rowhook_add_subdirectories(* */*)
