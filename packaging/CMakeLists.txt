# What an installation has beside the program and its headers, and the Debian package of it all.

set(man_page ${CMAKE_CURRENT_BINARY_DIR}/rowhook.1.gz)
add_custom_command(
    OUTPUT ${man_page}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-man-page $<TARGET_FILE:rowhook> ${man_page}
    DEPENDS rowhook write-man-page rowhook.1.in
    VERBATIM)
add_custom_target(rowhook_installed ALL DEPENDS ${man_page})
add_dependencies(rowhook_installed rowhook rowhook-exit-host rowhook_exits rowhook_testing)

# install_link(FOLDER NAME DESTINATION) installs a symbolic link.
function(install_link folder name destination)
    file(CREATE_LINK ${destination} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()

install(FILES ${man_page} DESTINATION share/man/man1)
install_link(share/man/man1 rowhook-demo.1.gz rowhook.1.gz)
install(FILES rowhook.bash DESTINATION share/bash-completion/completions RENAME rowhook)
# Debian's zsh looks in the first folder under /usr, and in the second under /usr/local.
install(CODE "
    set(folder site-functions)
    if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
        set(folder vendor-completions)
    endif()
    file(INSTALL [[${CMAKE_CURRENT_SOURCE_DIR}/_rowhook]] DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/zsh/\${folder}\")")
file(GLOB units CONFIGURE_DEPENDS *.service)
install(FILES ${units} DESTINATION lib/systemd/system)

# The examples are not under share/doc, which a small system may leave out. The manual's links still lead to them.
install(PROGRAMS ${PROJECT_SOURCE_DIR}/tools/demo DESTINATION bin RENAME rowhook-demo)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/rowhook)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/rowhook)
foreach(folder config schemas exits)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION share/rowhook/examples
            PATTERN CMakeLists.txt EXCLUDE PATTERN .clang-format EXCLUDE)
    install_link(share/doc/rowhook ${folder} ../../rowhook/examples/${folder})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The rowhook project" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runtime for replication user exits")
set(CPACK_PACKAGE_DESCRIPTION
    "rowhook applies row changes to a database exactly once, and calls your C or
C++ code before and after each one. This package has the program, the stock
exits, the headers for your own exits, the examples and the manual.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The demo shows its rows with this program.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "sqlite3 (>= 3.38)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake (>= 3.25), make, pkg-config")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
