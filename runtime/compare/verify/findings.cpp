#include "compare/verify/findings.hpp"

#include <algorithm>
#include <bitset>
#include <tuple>

#include "model/row_json.hpp"

namespace rh::comparison {
namespace {

using Kind = Finding::Kind;

const char* name_of(Kind kind) {
    if (kind == Kind::Missing) return "missing";
    if (kind == Kind::Extra) return "extra";
    return kind == Kind::Differing ? "differing" : "unexplained";
}

/// By the source's order, then shorter keys first, which sorts whole numbers.
bool comes_first(const DifferentRow& a, const DifferentRow& b) {
    const auto rank = [](const DifferentRow& row) {
        return std::tuple(row.number - 1, row.key.size(), std::string_view(row.key));
    };
    return rank(a) < rank(b);
}

}  // namespace

std::uint64_t absent_columns(Row row) {
    std::bitset<64> absent;
    for (std::size_t index = 0; index < std::min(row.size(), absent.size()); ++index)
        absent[index] = row[index].is_absent();
    return absent.to_ullong();
}

void Findings::add(std::uint64_t key, const Finding& finding) {
    std::vector<Value> values = {Value::integer(static_cast<std::int64_t>(finding.wanted))};
    values.insert(values.end(), finding.row.begin(), finding.row.end());
    values.insert(values.end(), finding.mend.begin(), finding.mend.end());
    found_.add({key, static_cast<std::uint64_t>(finding.kind), spill_.add(values, finding.number)});
}

Finding Findings::read(const PartitionedHashes::Entry& entry, SpiltRow& storage) const {
    const Row values = storage.read(spill_, entry.place);
    const std::size_t width = std::min(comparator.table().columns.size(), values.size() - 1);
    return {kind_of(entry), values.subspan(1, width), values.subspan(1 + width),
            static_cast<std::uint64_t>(values[0].as_integer()), storage.number()};
}

Excuse Findings::best_of(PartitionedHashes::Group excuses) const {
    Excuse best = for_all_;
    for (const PartitionedHashes::Entry& entry : excuses) best = std::max(best, static_cast<Excuse>(entry.digest));
    return best;
}

/// Whether a row differs in a column that none of its changes sets, as with a large value that an update omits.
bool Findings::outlasts(PartitionedHashes::Group findings, PartitionedHashes::Group excuses, SpiltRow& storage) const {
    if (for_all_ != Excuse::None || findings.size() != 1 || kind_of(findings.front()) != Kind::Differing) return false;
    std::uint64_t untouched = ~std::uint64_t{0};
    for (const PartitionedHashes::Entry& entry : excuses) untouched &= entry.place;
    return untouched != 0 && (untouched & ~absent_columns(read(findings.front(), storage).mend)) != 0;
}

PartitionedHashes Findings::judge(std::size_t most_examples) {
    PartitionedHashes differences(spill_);
    SpiltRow storage;
    PartitionedHashes::pair_left(
        found_, excuses_, [&](PartitionedHashes::Group findings, PartitionedHashes::Group excuses) {
            const PartitionedHashes::Entry* const gravest = &*std::max_element(
                findings.begin(), findings.end(), [](const auto& a, const auto& b) { return a.digest < b.digest; });
            if (kind_of(*gravest) > Kind::Extra) findings = {gravest, 1};
            const Excuse excuse = best_of(excuses);
            if (excuse >= Excuse::InFlight && !outlasts(findings, excuses, storage)) {
                (excuse == Excuse::Held ? report.held : report.in_flight) += findings.size();
                return;
            }
            for (const PartitionedHashes::Entry& entry : findings) {
                Finding finding = read(entry, storage);
                if (finding.kind <= Kind::Extra && excuse == Excuse::CannotTell) finding.kind = Kind::Unexplained;
                if (finding.kind <= Kind::Extra) differences.add(entry);
                count(finding, most_examples);
            }
        });
    std::sort_heap(report.examples.begin(), report.examples.end(), comes_first);
    differences.rest();
    return differences;
}

void Findings::count(Finding finding, std::size_t most_examples) {
    switch (finding.kind) {
        case Kind::Missing: ++report.missing; break;
        case Kind::Differing: ++report.differing; break;
        case Kind::Extra: ++report.extra; break;
        case Kind::Unexplained: ++report.unexplained; break;
        case Kind::Kept:
        case Kind::Unjudged: ++report.unjudged; return;
    }
    const Table& table = comparator.table();
    DifferentRow example{.kind = name_of(finding.kind), .number = finding.number};
    std::vector<Value> found(table.columns.size());
    for (std::size_t index = 0; finding.kind == Kind::Differing && index < found.size(); ++index) {
        if (finding.mend[index].is_absent()) continue;
        found[index] = finding.row[index];
        ++report.differing_columns[example.columns.emplace_back(table.columns[index].name)];
    }

    std::vector<DifferentRow>& examples = report.examples;
    const bool is_full = examples.size() >= most_examples;
    if (is_full && (examples.empty() || example.number - 1 > examples.front().number - 1)) return;
    if (!finding.row.empty()) example.key = row_as_json(table, comparator.match_of(finding.row));
    if (finding.kind == Kind::Differing) {
        example.expected = row_as_json(table, finding.mend);
        example.found = row_as_json(table, found);
    } else if (finding.kind != Kind::Unexplained) {
        (finding.kind == Kind::Missing ? example.expected : example.found) = row_as_json(table, finding.row);
    }
    examples.push_back(std::move(example));
    std::push_heap(examples.begin(), examples.end(), comes_first);
    if (!is_full) return;
    std::pop_heap(examples.begin(), examples.end(), comes_first);
    examples.pop_back();
}

void Findings::each_unexcused(const PartitionedHashes& differences,
                              const std::function<void(const PartitionedHashes::Entry&)>& take,
                              const std::function<void()>& before_slice) const {
    const auto take_group = [&](PartitionedHashes::Group findings, PartitionedHashes::Group excuses) {
        if (best_of(excuses) == Excuse::None) std::for_each(findings.begin(), findings.end(), take);
    };
    PartitionedHashes::pair_left(differences, excuses_, take_group, before_slice);
}

}  // namespace rh::comparison
