#include "apply/report/summary.hpp"

#include <algorithm>

namespace rh {

Counts& Counts::operator+=(const Counts& other) {
    for (const auto count : {&Counts::applied, &Counts::skipped, &Counts::handled, &Counts::failed, &Counts::held,
                             &Counts::waiting, &Counts::refused, &Counts::inserted, &Counts::updated, &Counts::deleted,
                             &Counts::merged, &Counts::clears, &Counts::conflicts}) {
        this->*count += other.*count;
    }
    for (std::size_t index = 0; index < by_operation.size(); ++index) by_operation[index] += other.by_operation[index];
    for (const auto& [name, amount] : other.counters) counters[name] += amount;
    return *this;
}

ReadCounts& ReadCounts::operator+=(const ReadCounts& other) {
    read += other.read;
    resent += other.resent;
    for (const auto& [name, changes] : other.unlisted) unlisted[name] += changes;
    return *this;
}

std::size_t Summary::index_of(const std::string& source, const std::string& target, const std::string& into) {
    for (std::size_t index = 0; index < tables.size(); ++index) {
        if (tables[index].source == source && tables[index].target == target && tables[index].into == into)
            return index;
    }
    tables.push_back({source, target, into});
    return tables.size() - 1;
}

Counts Summary::total() const {
    Counts sum;
    for (const TableSummary& table : tables) sum += table.counts;
    return sum;
}

ImportCounts Summary::as_import_counts() const {
    const Counts sum = total();
    std::uint64_t left_out = reads.resent + sum.skipped + sum.handled;
    for (const auto& [name, changes] : reads.unlisted) left_out += changes;
    return {.read = reads.read,
            .skipped = left_out,
            .rejected = sum.failed + sum.held + sum.waiting - sum.refused,
            .sent = sum.applied + sum.refused,
            .data_errors = sum.refused};
}

bool Report::has_failures() const {
    return own.total().has_failures() || std::any_of(nested.begin(), nested.end(), [](const auto& named) {
               return named.second.total().has_failures();
           });
}

}  // namespace rh
