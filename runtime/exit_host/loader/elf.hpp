#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rh::exits {

/// What a shared library says of itself. The lists are empty where its section headers were stripped.
struct ElfFacts {
    std::vector<std::string> exported;
    std::vector<std::string> needed;
    std::string run_path;
};

/// Reads a library's bytes, and turns its unique symbols into weak ones. g++ makes the statics of inline functions and
/// templates unique in the process, so a second build of an exit would use those of the first.
/// Nothing where the bytes are not a whole ELF file of this machine's class.
std::optional<ElfFacts> prepare_elf(std::string& bytes);

}  // namespace rh::exits
