rowhook_folder(state PUBLIC rowhook_ports PRIVATE OpenSSL::Crypto PkgConfig::xxhash)
# Each file names its own table's fields, and the tables have names in common.
set_target_properties(rowhook_state PROPERTIES UNITY_BUILD OFF)
