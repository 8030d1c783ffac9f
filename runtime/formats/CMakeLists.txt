rowhook_folder(formats PUBLIC rowhook_schema PRIVATE simdjson::simdjson PkgConfig::xxhash OpenSSL::Crypto)
