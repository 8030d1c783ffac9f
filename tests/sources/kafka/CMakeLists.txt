if(ROWHOOK_WITH_KAFKA)
    rowhook_test(sources_kafka LINK rowhook_servers PkgConfig::rdkafka NEEDS rowhook pipeline_auditor pipeline_script)
endif()
