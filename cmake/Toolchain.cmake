# ccache and mold, where they are installed.

find_program(ROWHOOK_CCACHE ccache)
if(ROWHOOK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With a base folder, every checkout shares one cache. The sloppiness is what ccache asks for precompiled headers.
    set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${ROWHOOK_CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

# Exits keep the default linker, which is the one that users' exits are made with.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold ROWHOOK_HAS_MOLD)
if(ROWHOOK_HAS_MOLD)
    add_link_options($<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:-fuse-ld=mold>)
endif()
