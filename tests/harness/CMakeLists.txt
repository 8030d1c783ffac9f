rowhook_folder(harness PUBLIC doctest::doctest rowhook_support PRIVATE SQLite::SQLite3)
target_compile_definitions(rowhook_harness PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
target_compile_options(rowhook_harness PRIVATE -O0)
set_source_files_properties(files.cpp PROPERTIES COMPILE_DEFINITIONS
    "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")
