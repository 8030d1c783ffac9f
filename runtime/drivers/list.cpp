#include "drivers/list.hpp"

#include "config/read/read_source.hpp"
#include "sources/file/driver.hpp"
#include "support/text.hpp"

// Declares the function that a driver's folder defines, and calls it.
#define DRIVER(Type, function)         \
    [] {                               \
        extern const Type& function(); \
        return &(function)();          \
    }()

namespace rh {

const DriverList& built_in_drivers() {
    static const DriverList list{
        {
            DRIVER(SourceDriver, file_driver),
            DRIVER(SourceDriver, spool_driver),
            DRIVER(SourceDriver, postgres_source_driver),
            DRIVER(SourceDriver, kafka_driver),
        },
        {
            DRIVER(TargetDriver, sqlite_driver),
            DRIVER(TargetDriver, postgres_target_driver),
            DRIVER(TargetDriver, mariadb_driver),
            DRIVER(TargetDriver, mysql_driver),
        },
    };
    return list;
}

TargetConfig target_from_url(const std::string& url, const std::string& place) {
    if (const std::optional<TargetConfig> target = target_at(built_in_drivers(), url, place)) {
        if (!target->driver->is_local_file || !target->path.empty()) return *target;
        fail_usage(place, "the URL names no file", "write " + target->driver->url_schemes.front() + "PATH");
    }
    std::vector<std::string> schemes;
    for (const TargetDriver* driver : built_in_drivers().targets)
        schemes.insert(schemes.end(), driver->url_schemes.begin(), driver->url_schemes.end());
    const std::string last = schemes.back();
    schemes.pop_back();
    fail_usage(place, "the URL names no known database", "start it with " + join(schemes) + " or " + last);
}

TargetConfig local_target(const std::string& path, const std::string& place) {
    return target_from_url("sqlite://" + path, place);
}

SourceConfig file_source(const std::string& path, const std::string& place) {
    return {place, &file_driver(), FileSettings{.path = path}};
}

}  // namespace rh
