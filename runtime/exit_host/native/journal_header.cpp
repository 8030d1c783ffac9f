#include "exit_host/native/journal_header.hpp"

namespace rh::exits {
namespace {

JournalLead spell(const Change& change, Side side) {
    JournalLead lead{.code = journal_code(change).front()};
    if (change.operation == Operation::Clear || has_image(change.operation, side))
        entry_type(change, side == Side::Before).copy(lead.entry_type.data(), 2);
    return lead;
}

JournalLeads spell_all() noexcept {
    JournalLeads leads;
    for (std::size_t operation = 0; operation < operation_count; ++operation) {
        for (std::size_t delivery = 0; delivery < delivery_count; ++delivery) {
            const Change change{static_cast<Operation>(operation), static_cast<Delivery>(delivery)};
            leads[operation][delivery] = {spell(change, Side::Before), spell(change, Side::After)};
        }
    }
    return leads;
}

}  // namespace

const JournalLeads journal_leads = spell_all();

}  // namespace rh::exits
