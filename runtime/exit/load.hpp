#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "ports/exit.hpp"
#include "ports/notifier.hpp"

namespace rh {

/// Loads a native, classic or stock exit, in this process or in a child. A missing library or symbol, or another ABI
/// version, is a usage error. `config` must outlive the result.
std::unique_ptr<ExitLibrary> load_exit(const ExitConfig& config);

/// Loads a subscription's notify exit, or opens the system log for `method: msg`.
std::unique_ptr<Notifier> load_notifier(const NotifyConfig& config, const std::string& subscription);

struct ClassicEntry {
    const TableConfig* entry = nullptr;
    ClassicTables tables;
};

/// The C header with the structs, indicator indexes and fingerprints for these entries and their classic exits.
std::string classic_header(const std::vector<ClassicEntry>& entries);

}  // namespace rh
