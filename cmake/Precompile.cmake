# Has all C++20 targets share precompiled standard headers. clang-tidy cannot read those of g++, so the build folder
# that is linted goes without.

# One for each level of optimisation, as g++ demands.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
foreach(name product tests)
    add_library(precompiled_${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
    target_link_libraries(precompiled_${name} PRIVATE fmt::fmt)
    set_target_properties(precompiled_${name} PROPERTIES UNITY_BUILD OFF)
    target_precompile_headers(precompiled_${name} PRIVATE <algorithm> <charconv> <chrono> <deque> <filesystem>
        <functional> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map>
        <vector> <fmt/core.h>)
endforeach()
target_compile_options(precompiled_tests PRIVATE -O0)

function(rowhook_precompile folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_target_property(type ${target} TYPE)
        get_target_property(options ${target} COMPILE_OPTIONS)
        get_target_property(sources ${target} SOURCES)
        if(NOT type MATCHES "STATIC_LIBRARY|EXECUTABLE" OR sources MATCHES "\\.c(;|$)")
            continue()
        endif()
        if("-O0" IN_LIST options)
            target_precompile_headers(${target} REUSE_FROM precompiled_tests)
        else()
            target_precompile_headers(${target} REUSE_FROM precompiled_product)
        endif()
        target_compile_options(${target} PRIVATE -fPIC -Wno-error=invalid-pch)
    endforeach()
    get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(inner IN LISTS folders)
        rowhook_precompile(${inner})
    endforeach()
endfunction()

rowhook_precompile(${PROJECT_SOURCE_DIR}/runtime)
if(BUILD_TESTING)
    rowhook_precompile(${PROJECT_SOURCE_DIR}/tests)
endif()
