#include "state/trail/verdicts.hpp"

#include <array>

#include "state/own_table.hpp"

namespace rh::state {
namespace {

enum VerdictField {
    verdict_owner,
    verdict_part,
    verdict_last,
    verdict_first,
    verdict_fate,
    verdict_code,
    verdict_position
};
using VerdictRow = std::array<Value, verdict_position + 1>;

Table verdicts_definition() {
    return {
        .name = "rowhook_verdicts",
        .columns = {name_column("subscription"), name_column("part"), number_column("last_sequence"),
                    number_column("first_sequence"), name_column("fate"), text_column("code"), text_column("position")},
        .key = {"subscription", "part", "last_sequence"}};
}

std::string_view word_for(Fate fate) {
    return fate == Fate::Skipped ? "skipped" : fate == Fate::Held ? "held" : "waiting";
}

Fate fate_called(std::string_view word) {
    return word == word_for(Fate::Skipped) ? Fate::Skipped : word == word_for(Fate::Held) ? Fate::Held : Fate::Waiting;
}

}  // namespace

void VerdictTable::create(Target& target) {
    create_if_missing(target, verdicts_definition());
}

VerdictTable::VerdictTable(Target& target, std::string pipeline)
    : table_(open_if_present(target, verdicts_definition())), pipeline_(std::move(pipeline)) {}

std::vector<Verdict> VerdictTable::load() {
    std::vector<Verdict> verdicts;
    if (!table_) return verdicts;
    table_->scan(VerdictRow{Value::text(pipeline_)}, {.column = verdict_last}, [&](Row row) {
        verdicts.push_back({string_of(row[verdict_part]), number_of(row[verdict_first]), number_of(row[verdict_last]),
                            fate_called(row[verdict_fate].as_string()), string_of(row[verdict_code]),
                            string_of(row[verdict_position])});
    });
    return verdicts;
}

void VerdictTable::add(const Verdict& verdict) {
    Arena arena;
    remove(verdict.part, verdict.last);
    table_->insert(VerdictRow{Value::text(pipeline_), Value::text(verdict.part), number(verdict.last),
                              number(verdict.first), Value::text(word_for(verdict.fate)), storable(verdict.code, arena),
                              storable(verdict.position, arena)});
}

void VerdictTable::remove(const std::string& part, std::uint64_t last) {
    if (table_) table_->remove(VerdictRow{Value::text(pipeline_), Value::text(part), number(last)}, Reach::Key);
}

void VerdictTable::forget() {
    if (table_) table_->remove(VerdictRow{Value::text(pipeline_)}, Reach::All);
}

}  // namespace rh::state
