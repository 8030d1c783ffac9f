#pragma once

#include <string>
#include <vector>

#include "apply/errors/held_keys.hpp"

namespace rh {

/// Makes a row wait for a parent that is held, where the foreign key that would have refused it is switched off.
class HeldParents {
public:
    /// `parent` has just the columns that the key points to. `columns` index those of the child's source table.
    void add(const Table& parent, const std::string& target_name, std::vector<std::size_t> columns);

    [[nodiscard]] bool block(const Change& change, const HeldKeys& held, state::PayloadCipher& cipher) const;

private:
    struct Link {
        HeldKeyMaker parent;
        std::vector<std::size_t> columns;
    };

    std::vector<Link> links_;
};

}  // namespace rh
