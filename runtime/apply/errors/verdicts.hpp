#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "apply/commit/targets.hpp"
#include "state/trail/verdicts.hpp"

namespace rh {

/// Whether a source transaction is one unit of failure that can have changes for several targets.
bool shares_transactions(const PipelineConfig& pipeline);

/// Makes all targets decide alike on a source transaction, although they commit one after another.
///
///  1. A transaction that is set aside, and has changes for several targets, leaves a verdict in each of them. It
///     commits with that target's bookmark.
///  2. After a fault between the commits, the target that is behind gets its part again. It cannot see a failure in
///     the other's part, so it follows the other's verdict.
///  3. With no verdict, the other has applied its part. A failure that shows only now stops the run.
///  4. Once every target has committed past a verdict, the next commit deletes it.
class Verdicts {
public:
    Verdicts(Targets& targets, const std::string& pipeline);

    /// Reads what earlier sessions and other runtimes have stored.
    void load();
    [[nodiscard]] const state::Verdict* find(std::string_view part, std::uint64_t sequence) const;
    void add(std::size_t target, const state::Verdict& verdict);

    /// Every target has committed a part as far as `sequence`.
    void pass(const std::string& part, std::uint64_t sequence);
    /// Writes into the target's transaction.
    void delete_passed(std::size_t target);

private:
    using End = std::pair<std::string, std::uint64_t>;

    struct Store {
        state::VerdictTable table;
        std::map<End, state::Verdict> open;
        std::vector<End> passed;
    };

    Targets& targets_;
    std::vector<Store> stores_;
};

}  // namespace rh
