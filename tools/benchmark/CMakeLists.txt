add_custom_target(rowhook_bench)
add_dependencies(rowhook_bench rowhook rowhook-exit-host stock_mask stock_lookup stock_history)

# bench_part(NAME PROGRAM|EXIT SOURCES sources... [LINK libraries...]) builds bench/NAME or bench/NAME.so.
function(bench_part name kind)
    cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
    list(TRANSFORM arg_SOURCES PREPEND native/)
    if(kind STREQUAL "EXIT")
        add_library(bench_${name} MODULE ${arg_SOURCES})
        list(APPEND arg_LINK rowhook_headers)
    else()
        add_executable(bench_${name} ${arg_SOURCES})
    endif()
    target_link_libraries(bench_${name} PRIVATE ${arg_LINK})
    set_target_properties(bench_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
    add_dependencies(rowhook_bench bench_${name})
endfunction()

bench_part(generate PROGRAM SOURCES generate.cpp LINK fmt::fmt)
bench_part(floor PROGRAM SOURCES floor.c LINK SQLite::SQLite3)
bench_part(measure PROGRAM SOURCES measure.c)
bench_part(watch PROGRAM SOURCES watch.c LINK PkgConfig::libpq)
bench_part(delay PROGRAM SOURCES delay.cpp)
bench_part(mask EXIT SOURCES mask.cpp)
bench_part(tally EXIT SOURCES tally.cpp)
bench_part(reject EXIT SOURCES reject.cpp)
bench_part(empty EXIT SOURCES empty.c)
