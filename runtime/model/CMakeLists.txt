rowhook_folder(model PUBLIC rowhook_support PRIVATE Boost::headers FastFloat::fast_float PkgConfig::rapidjson)
