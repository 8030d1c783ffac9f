cmake_minimum_required(VERSION 3.25)
project(rowhook VERSION 0.1.0 DESCRIPTION "A runtime for replication user exits" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(BUILD_TESTING "Build the tests and the benchmark" ON)
option(ROWHOOK_WERROR "Treat compiler warnings as errors" OFF)
option(ROWHOOK_PRECOMPILE "Precompile the standard headers" ON)
option(CMAKE_UNITY_BUILD "Compile the sources of each folder as one unit" ON)

set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build folder is laid out as an installed prefix is, so the program finds its stock exits the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${ROWHOOK_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD)
    # GCC takes an included source for a header, where a member of a file-local type would be a fault.
    add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 reports an overlap inside std::string's operator+ that cannot happen.
    add_compile_options(-Wno-restrict)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

add_subdirectory(runtime)
rowhook_add_subdirectories(exits)
add_subdirectory(packaging)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tools/benchmark)
    add_subdirectory(tests)
endif()

if(ROWHOOK_PRECOMPILE)
    include(cmake/Precompile.cmake)
endif()
