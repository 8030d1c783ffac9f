#include "apply/runtime.hpp"

#include <fmt/core.h>

#include <thread>

namespace rh {

ExitLibrary& Runtime::library(const ExitConfig& exit) {
    std::unique_ptr<ExitLibrary>& loaded = libraries_[&exit];
    if (!loaded) loaded = drivers.load_exit(exit);
    return *loaded;
}

void Runtime::load_libraries(const PipelineConfig& pipeline) {
    for (const TableRule& rule : pipeline.tables) {
        for (const ExitConfig& exit : rule.exits) library(exit);
    }
}

void Runtime::sleep_until(Clock::time_point moment) const {
    constexpr std::chrono::milliseconds between_looks(50);
    while (!is_stopping() && Clock::now() < moment) {
        if (options.observer != nullptr) options.observer->pausing();
        std::this_thread::sleep_until(std::min(moment, Clock::now() + between_looks));
    }
}

std::string Runtime::command(std::string_view name) const {
    return fmt::format("rowhook {} {}", name, config.path);
}

}  // namespace rh
