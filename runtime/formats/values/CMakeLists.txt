rowhook_folder(formats/values PUBLIC rowhook_config PRIVATE PkgConfig::rapidjson)
