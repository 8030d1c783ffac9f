# Everything here is built as a user's exit is: against the public headers alone, as C99 or C++17.
set(CMAKE_CXX_STANDARD 17)
add_custom_target(rowhook_exits)

# rowhook_exit(TARGET FOLDER NAME sources...) builds FOLDER/NAME.so in the build folder.
function(rowhook_exit target folder name)
    add_library(${target} MODULE ${ARGN})
    target_link_libraries(${target} PRIVATE rowhook_headers)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_dependencies(rowhook_exits ${target})
endfunction()

file(GLOB common CONFIGURE_DEPENDS stock/common/*.cpp)
add_library(stock_common STATIC ${common})
target_link_libraries(stock_common PUBLIC rowhook_headers)

foreach(name mask filter soft_delete history outbox lookup require)
    rowhook_exit(stock_${name} lib/rowhook ${name} stock/${name}.cpp)
    target_link_libraries(stock_${name} PRIVATE stock_common)
    install(TARGETS stock_${name} LIBRARY DESTINATION lib/rowhook)
endforeach()
file(GLOB methods CONFIGURE_DEPENDS stock/masking/*.cpp)
target_sources(stock_mask PRIVATE ${methods})
target_link_libraries(stock_mask PRIVATE OpenSSL::Crypto)

file(GLOB examples CONFIGURE_DEPENDS examples/*.c examples/*.cpp)
foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    rowhook_exit(example_${name} examples ${name} ${source})
    install(TARGETS example_${name} LIBRARY DESTINATION lib/rowhook/examples)
endforeach()
