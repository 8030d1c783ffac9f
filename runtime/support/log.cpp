#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "support/text.hpp"

namespace rh::log {
namespace {

void write(spdlog::level::level_enum level, std::string_view text) {
    static spdlog::logger logger = [] {
        spdlog::logger made("rowhook", std::make_shared<spdlog::sinks::stderr_sink_mt>());
        made.set_pattern("%n: %l: %v");
        return made;
    }();
    logger.log(level, printable(text));
}

}  // namespace

void info(std::string_view text) {
    write(spdlog::level::info, text);
}
void warning(std::string_view text) {
    write(spdlog::level::warn, text);
}
void error(std::string_view text) {
    write(spdlog::level::err, text);
}

}  // namespace rh::log
