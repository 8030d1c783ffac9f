add_library(rowhook_headers INTERFACE)
target_include_directories(rowhook_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                     $<INSTALL_INTERFACE:include>)

rowhook_add_subdirectories(* */*)
include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
