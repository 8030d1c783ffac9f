rowhook_folder(support PUBLIC fmt::fmt
               PRIVATE Boost::headers OpenSSL::Crypto PkgConfig::rapidjson simdjson::simdjson spdlog::spdlog)
