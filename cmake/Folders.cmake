# rowhook_folder(PATH [PUBLIC libraries...] [PRIVATE libraries...] [OPTION name libraries...])
#
# Makes a library of the current folder, with those below it that have no CMakeLists.txt. For the PATH sources/file it
# is called rowhook_sources_file. Its headers are reached as "PATH/x.hpp" through an include root that holds this folder
# alone, so including from a folder that is not linked fails the build.
#
# OPTION is for a driver whose libraries can be missing. Where it is on, it is also a macro. Where it is off, only
# driver.cpp is built, which reads the settings and says what to install.
function(rowhook_folder path)
    cmake_parse_arguments(arg "" "" "PUBLIC;PRIVATE;OPTION" ${ARGN})
    string(REPLACE / _ name ${path})
    set(root ${PROJECT_BINARY_DIR}/folders/${name})
    cmake_path(GET path PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${path} SYMBOLIC)

    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
    list(FILTER found EXCLUDE REGEX "main\\.cpp$")
    list(POP_FRONT arg_OPTION option)
    if(DEFINED option AND NOT "${${option}}")
        set(found driver.cpp)
    endif()
    set(sources "")
    foreach(source IN LISTS found)
        cmake_path(GET source PARENT_PATH folder)
        if(NOT folder OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
            list(APPEND sources ${source})
            string(MAKE_C_IDENTIFIER "${name}/${folder}" unit)
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
        endif()
    endforeach()

    add_library(rowhook_${name} STATIC ${sources})
    set_target_properties(rowhook_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
    target_include_directories(rowhook_${name} PUBLIC ${root})
    target_link_libraries(rowhook_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    if(DEFINED option AND "${${option}}")
        target_link_libraries(rowhook_${name} PUBLIC ${arg_OPTION})
        target_compile_definitions(rowhook_${name} PUBLIC ${option})
    endif()
endfunction()

# Adds each folder that matches a pattern and has a CMakeLists.txt.
function(rowhook_add_subdirectories)
    list(TRANSFORM ARGN APPEND /CMakeLists.txt OUTPUT_VARIABLE patterns)
    file(GLOB lists CONFIGURE_DEPENDS ${patterns})
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
