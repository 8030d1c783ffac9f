#pragma once

#include <string>
#include <vector>

#include "exit_host/classic/classic_layout.hpp"
#include "exit_host/loader/shared_library.hpp"

namespace rh::exits {

/// What `rowhook header` compiles into a library about one pair of structs, as a weak symbol that holds lines of text.
struct Fingerprint {
    std::string structs;  ///< `orders`, for `orders_source` and `orders_final`.
    std::string table;
    std::vector<std::string> functions;  ///< Those that the configuration gave this layout.
    std::vector<std::string> members;    ///< `source.id`, a tab, and all that decides its place and meaning.

    [[nodiscard]] std::vector<std::string> lines() const;
    [[nodiscard]] std::string symbol() const;
};

/// With no `structs` and no `functions`.
Fingerprint fingerprint_of(const ClassicLayouts& layouts);

/// COBOL cannot export text, so a copybook holds its fingerprint in the name of an entry.
std::string cobol_entry(const std::string& function, const Fingerprint& print);

/// Refuses a library that was built against other structs, and warns of one that does not say.
void check_fingerprint(const SharedLibrary& library, const ExitConfig& config, const ClassicLayouts& layouts);

}  // namespace rh::exits
