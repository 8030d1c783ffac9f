#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/change.hpp"
#include "ports/target.hpp"

namespace rh::state {

/// That a source transaction with changes for several targets has been set aside.
struct Verdict {
    std::string part;
    std::uint64_t first = 0;  ///< The sequences of its changes.
    std::uint64_t last = 0;
    Fate fate = Fate::Waiting;
    std::string code;  ///< These two are of the failure.
    std::string position;
};

/// One pipeline's rows of `rowhook_verdicts`. Where the table is missing it reads as empty.
class VerdictTable {
public:
    static void create(Target& target);

    VerdictTable(Target& target, std::string pipeline);

    std::vector<Verdict> load();
    void add(const Verdict& verdict);
    void remove(const std::string& part, std::uint64_t last);
    void forget();

private:
    std::unique_ptr<TargetTable> table_;
    std::string pipeline_;
};

}  // namespace rh::state
