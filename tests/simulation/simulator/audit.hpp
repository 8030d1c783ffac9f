#pragma once

#include <optional>
#include <string>

#include "model/model.hpp"
#include "site.hpp"

namespace sim {

/// The first row in which a target and the model differ; nothing where they agree.
std::optional<std::string> difference(Tables found, Tables expected);

/// Takes the model to the bookmarks that the targets have committed, and throws a violation unless they hold just
/// what it does. True where a change would stop a run over the records that have `arrived`.
bool audit(const Scenario& scenario, Site& site, Model& model, std::size_t arrived);

/// The same for what is written outside the targets' transactions: calls of the nested map, and puts.
void audit_side_effects(const Scenario& scenario, Site& site, const Model& model);

/// Holds what exits have published since the last time against what has committed since then.
class PublishingAudit {
public:
    /// Something has happened that may keep a commit from the exits, but never makes them publish more.
    void excuse_losses() { may_lose_ = true; }
    /// Returns how many changes have been published. No command may be running.
    std::size_t run(const Scenario& scenario, Site& site, const Model& model);

private:
    std::size_t compare(const std::string& target, std::vector<std::string> committed);

    std::map<std::string, std::vector<std::string>> audited_;  ///< By target, and sorted.
    bool may_lose_ = false;
};

}  // namespace sim
