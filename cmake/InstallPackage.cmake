# find_package(rowhook) gives:
#   rowhook::headers  what an exit compiles against
#   rowhook::testing  the library behind <rowhook/testing.hpp>
#   rowhook::rowhook  the program
if(TARGET rowhook::headers)
    return()
endif()

get_filename_component(rowhook_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(rowhook_PREFIX "${rowhook_PREFIX}/../../.." ABSOLUTE)

add_library(rowhook::headers INTERFACE IMPORTED)
set_target_properties(rowhook::headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${rowhook_PREFIX}/include")
if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(rowhook::headers PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()

add_library(rowhook::testing SHARED IMPORTED)
set_target_properties(rowhook::testing PROPERTIES
    IMPORTED_LOCATION "${rowhook_PREFIX}/lib/librowhook_testing.so.1"
    IMPORTED_SONAME librowhook_testing.so.1
    INTERFACE_LINK_LIBRARIES rowhook::headers)

add_executable(rowhook::rowhook IMPORTED)
set_target_properties(rowhook::rowhook PROPERTIES IMPORTED_LOCATION "${rowhook_PREFIX}/bin/rowhook")
