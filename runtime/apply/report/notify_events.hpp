#pragma once

#include <memory>

#include "apply/report/summary.hpp"
#include "model/change.hpp"
#include "ports/notifier.hpp"

namespace rh {

/// Tells a notify exit how a pipeline is going, in counts of the import at hand.
class NotifyEvents {
public:
    /// With no notifier it announces nothing.
    explicit NotifyEvents(const Summary& summary, std::unique_ptr<Notifier> notifier = nullptr);

    Notifier& notifier() { return *notifier_; }
    [[nodiscard]] bool is_heard() const { return is_heard_; }
    [[nodiscard]] std::uint32_t import() const { return import_; }

    /// Does nothing inside an import, so one that is taken up again after a lost connection begins once.
    void begin_import();
    void end_import();

    /// The number in the import of the record that is `uncommitted` past the last commit.
    [[nodiscard]] std::uint64_t record(std::uint64_t uncommitted) const;
    void after_checkpoint();
    void table_statistics();
    /// The exit's feedback does not count, since nothing is wrong with the change.
    void waiting(const Change& change, std::uint64_t record);

private:
    [[nodiscard]] ImportCounts counts() const;
    void interim();

    const Summary& summary_;
    bool is_heard_;
    std::unique_ptr<Notifier> notifier_;
    std::uint32_t import_ = 0;
    bool is_importing_ = false;
    ImportCounts counts_before_;
    std::uint64_t bursts_before_ = 0;
};

}  // namespace rh
