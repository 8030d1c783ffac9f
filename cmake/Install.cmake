# The headers, the schemas and the package files. The build folder gets the same layout as an installed prefix, and
# each file finds the others from its own place, so both can be used and an installed one can be moved.
include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/rowhook)
configure_file(${CMAKE_CURRENT_LIST_DIR}/InstallPackage.cmake ${package}/rowhookConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/rowhookConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/pkgconfig/rowhook.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..
includedir=${prefix}/include

Name: rowhook
Description: Headers for rowhook's exits, which link to nothing of it
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
]])
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/include/rowhook ${PROJECT_BINARY_DIR}/include/rowhook SYMBOLIC)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/include/rowhook DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/rowhook.pc DESTINATION lib/pkgconfig)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/schemas/ DESTINATION share/rowhook FILES_MATCHING PATTERN *.schema.json)
