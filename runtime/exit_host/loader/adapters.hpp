#pragma once

#include <rowhook/classic.h>

#include <memory>

#include "exit_host/loader/shared_library.hpp"
#include "ports/exit.hpp"

namespace rh::exits {

/// `library` is what the exit's code lives in, and is null for one that is linked in.
std::unique_ptr<ExitLibrary> adapt_native(const ExitConfig& config, const rh_exit& descriptor,
                                          std::unique_ptr<SharedLibrary> library);
std::unique_ptr<ExitLibrary> adapt_classic(const ExitConfig& config, rh_classic_exit* function,
                                           std::unique_ptr<SharedLibrary> library);

/// Loads an exit into this process, whatever its `isolation`.
std::unique_ptr<ExitLibrary> load_here(const ExitConfig& config, LibraryFile file);

/// The installed `lib/rowhook`.
std::string support_folder();

}  // namespace rh::exits
