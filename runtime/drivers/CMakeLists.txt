# Every folder under sources/ and targets/.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/runtime ../sources/* ../targets/*)
list(TRANSFORM folders REPLACE "(.+)/(.+)" "rowhook_\\1_\\2")

rowhook_folder(drivers PUBLIC rowhook_apply rowhook_config_read rowhook_exit_host rowhook_targets_sql PRIVATE ${folders})
add_dependencies(rowhook_drivers rowhook-exit-host)
