# Drives a source as the pipeline does, and shows its changes as text.
add_library(rowhook_source_rig STATIC rig/rig.cpp)
target_include_directories(rowhook_source_rig PUBLIC rig)
target_link_libraries(rowhook_source_rig PUBLIC rowhook_harness rowhook_sources_file rowhook_formats)
target_compile_options(rowhook_source_rig PRIVATE -O0)

# Writes the tests' Avro with Apache Avro's own library.
pkg_check_modules(avro REQUIRED IMPORTED_TARGET GLOBAL avro-c)
add_library(rowhook_avro_writer STATIC avro_writer/avro_writer.cpp)
target_include_directories(rowhook_avro_writer PUBLIC avro_writer)
target_link_libraries(rowhook_avro_writer PRIVATE rowhook_harness rowhook_formats PkgConfig::avro)
target_compile_options(rowhook_avro_writer PRIVATE -O0)

rowhook_test(formats LINK rowhook_source_rig rowhook_avro_writer rowhook_cli)
