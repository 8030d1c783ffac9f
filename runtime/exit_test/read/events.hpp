#pragma once

#include "config/read/reader.hpp"
#include "exit_test/case.hpp"
#include "ports/notifier.hpp"

/// The events of notify exits, by the names that cases give them.
namespace rh::exit_test {

std::vector<Event> read_events(Reader& reader, const Node& node);
std::vector<std::string> read_event_names(Reader& reader, const Node& node);

/// One name for the codes of all methods; empty for a code that no version uses.
std::string_view event_name(std::uint32_t code);

/// True for a DML error whose change the exit lets into the error table.
bool send(const Event& event, Notifier& notifier);

}  // namespace rh::exit_test
