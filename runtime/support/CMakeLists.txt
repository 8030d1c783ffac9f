rowhook_folder(support PUBLIC fmt::fmt PRIVATE spdlog::spdlog)

# Only the few files that include long_hash.hpp need it.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/folders/support/found_xxhash.hpp
     CONTENT "#cmakedefine ROWHOOK_XXHASH_DISPATCHES\n")
