# Drives a source as the pipeline does, and shows its changes as text.
add_library(rowhook_source_rig STATIC rig/rig.cpp)
target_include_directories(rowhook_source_rig PUBLIC rig)
target_link_libraries(rowhook_source_rig PUBLIC rowhook_harness rowhook_sources_file rowhook_formats)
target_compile_options(rowhook_source_rig PRIVATE -O0)

rowhook_test(formats LINK rowhook_source_rig rowhook_cli)
