#pragma once

#include <rowhook/classic.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "config/table_rule.hpp"
#include "ports/exit.hpp"
#include "ports/notifier.hpp"

namespace rh {

/// Loads a native, classic or stock exit, in this process or in a child. A missing library or symbol, or another ABI
/// version, is a usage error. `config` must outlive the result.
std::unique_ptr<ExitLibrary> load_exit(const ExitConfig& config);

/// The file that it would load.
std::string library_path(const ExitConfig& config);

/// The same as `load_exit` for an exit that is linked into this program, and so cannot be isolated. The descriptor is
/// copied.
std::unique_ptr<ExitLibrary> link_exit(const ExitConfig& config, const rh_exit& descriptor);
std::unique_ptr<ExitLibrary> link_exit(const ExitConfig& config, rh_classic_exit* function);

/// Names the installed `lib/rowhook`, with the stock exits and the host of isolated ones, for a program that is not
/// installed beside it. Call it before any exit is loaded.
void set_support_folder(std::string folder);

class NotifyExit : public Notifier {
public:
    /// Sends a code that no version uses, whatever the level. An exit that does not ignore it is a fatal `Error`.
    virtual void unknown_event() = 0;
};

/// Loads a subscription's notify exit, or opens the system log for `method: msg`.
std::unique_ptr<NotifyExit> load_notifier(const NotifyConfig& config, const std::string& subscription);

struct ClassicRule {
    const TableRule* rule = nullptr;
    ClassicTables tables;
};

/// The C header with the structs, indicator indexes and fingerprints for these entries and their classic exits.
std::string classic_header(const std::vector<ClassicRule>& rules);
/// The same for the COBOL program that is the `function` of some of those exits, with its whole linkage.
std::string classic_copybook(const std::vector<ClassicRule>& rules, const std::string& function);

}  // namespace rh
