rowhook_folder(compare PUBLIC rowhook_drivers PRIVATE rowhook_formats OpenSSL::Crypto PkgConfig::xxhash Threads::Threads)
