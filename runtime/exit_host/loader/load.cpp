#include "exit_host/loader/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include <filesystem>
#include "exit_host/isolation/isolated.hpp"
#include "exit_host/loader/adapters.hpp"
#include "support/text.hpp"

namespace rh {
namespace exits {
namespace {

std::string& chosen_support_folder() {
    static std::string folder;
    return folder;
}

std::vector<std::string> libraries_in(const std::string& folder) {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        if (entry.path().extension() == ".so") names.push_back(entry.path().stem());
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::string stock_path(const ExitConfig& config) {
    const char* chosen = std::getenv("ROWHOOK_STOCK_PATH");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : support_folder();
    const std::vector<std::string> known = libraries_in(folder);
    if (std::binary_search(known.begin(), known.end(), config.stock)) return folder + "/" + config.stock + ".so";
    if (known.empty()) {
        fail_usage(config.place, fmt::format("the stock exit {} is not found, as {} holds none", config.stock, folder),
                   "install rowhook whole, or set ROWHOOK_STOCK_PATH to the folder that has them");
    }
    const std::string near = nearest(config.stock, known);
    fail_usage(config.place, fmt::format("there is no stock exit {}", config.stock),
               near.empty() ? "choose from " + join(known) : fmt::format("did you mean {}?", near));
}

const rh_exit& descriptor_in(const SharedLibrary& library, const std::string& place) {
    const auto entry = reinterpret_cast<const rh_exit* (*)()>(library.find("rowhook_exit"));
    if (const rh_exit* descriptor = entry != nullptr ? entry() : nullptr) return *descriptor;
    fail_usage(place, fmt::format("the library {} is not a native exit: it has no symbol rowhook_exit", library.path()),
               library.find("_dynamn") != nullptr
                   ? "it is a notify exit: name it under the subscription's `notify`"
                   : "end its source with ROWHOOK_EXIT(YourClass), or for a classic exit set `kind: classic` and "
                     "`function`");
}

void refuse_isolation(const ExitConfig& config) {
    if (!config.isolation.process) return;
    fail_usage(config.place, "an exit that is linked in cannot be isolated", "load it as a `library`");
}

}  // namespace

std::string support_folder() {
    return chosen_support_folder().empty() ? program_folder() + "/../lib/rowhook" : chosen_support_folder();
}

std::unique_ptr<ExitLibrary> load_here(const ExitConfig& config, LibraryFile file) {
    auto library = std::make_unique<SharedLibrary>(std::move(file));
    if (config.kind == ExitKind::Classic) {
        auto* function = reinterpret_cast<rh_classic_exit*>(library->function(config.function));
        return adapt_classic(config, function, std::move(library));
    }
    const rh_exit& descriptor = descriptor_in(*library, config.place);
    return adapt_native(config, descriptor, std::move(library));
}

}  // namespace exits

void set_support_folder(std::string folder) {
    exits::chosen_support_folder() = std::move(folder);
}

std::string library_path(const ExitConfig& config) {
    return config.stock.empty() ? config.library : exits::stock_path(config);
}

std::unique_ptr<ExitLibrary> load_exit(const ExitConfig& config) {
    exits::LibraryFile file = exits::read_library(config.place, library_path(config));
    return config.isolation.process ? exits::load_isolated(config, file) : exits::load_here(config, std::move(file));
}

std::unique_ptr<ExitLibrary> link_exit(const ExitConfig& config, const rh_exit& descriptor) {
    exits::refuse_isolation(config);
    return exits::adapt_native(config, descriptor, nullptr);
}

std::unique_ptr<ExitLibrary> link_exit(const ExitConfig& config, rh_classic_exit* function) {
    exits::refuse_isolation(config);
    return exits::adapt_classic(config, function, nullptr);
}

}  // namespace rh
