if(ROWHOOK_WITH_KAFKA)
    rowhook_test(kafka LINK rowhook_servers PkgConfig::rdkafka NEEDS rowhook)
endif()
