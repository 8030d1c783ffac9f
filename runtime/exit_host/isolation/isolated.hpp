#pragma once

#include <memory>

#include "exit_host/isolation/wire.hpp"
#include "exit_host/notify/notify.hpp"

namespace rh::exits {

/// These load a library in a child process, and start a fresh one from the same bytes whenever it is lost.
std::unique_ptr<ExitLibrary> load_isolated(const ExitConfig& config, const LibraryFile& file);
NotifyFunction load_notify_isolated(const NotifyConfig& config, const LibraryFile& file);

/// The host's side: reads an event, whose pointers lead into the message and to `feedback`.
rh_notify read_event(Reader& reader, std::uint32_t& feedback);

/// The whole life of the host program.
int run_host(int argc, char** argv);

}  // namespace rh::exits
