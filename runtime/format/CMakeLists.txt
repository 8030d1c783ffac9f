rowhook_folder(format PUBLIC rowhook_catalog PRIVATE simdjson::simdjson PkgConfig::xxhash OpenSSL::Crypto)
