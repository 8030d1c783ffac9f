#include "formats/decoder.hpp"

#include <algorithm>

namespace rh {

void overlay(std::vector<RawField>& fields, const RawField& field) {
    const auto same =
        std::find_if(fields.begin(), fields.end(), [&](const RawField& other) { return other.name == field.name; });
    if (same == fields.end()) return fields.push_back(field);
    const WireType* wire = same->wire;
    *same = field;
    same->wire = wire;
}

void read_names(const Json& list, std::vector<std::string_view>& names) {
    names.clear();
    for (const Json& name : list) names.push_back(name.text);
}

Failure malformed(std::string cause) {
    return {Fault::Row, code::parse, std::move(cause), "mend or remove the record"};
}

void deliver(Event& event, EventSink& sink, std::string_view complaint) {
    RawChange& change = event.change;
    sink.complete(change);
    if (change.operation == Operation::Insert) change.before.reset();
    if (change.operation == Operation::Delete) change.after.reset();
    const bool lacks_table = complaint.empty() && change.table.empty();
    if (lacks_table) complaint = "the change names no table";
    if (complaint.empty() && change.operation <= Operation::Update && !change.after) {
        complaint = "the change has no new row";
    }
    if (complaint.empty()) return sink.change(event);
    Failure failure = malformed(std::string(complaint));
    if (lacks_table) failure.advice = "name it in the source's `table`";
    change.failure = &failure;
    sink.change(event);
    change.failure = nullptr;
}

const WireType* TypeSpellings::find(std::string_view spelling) {
    if (spelling.empty()) return nullptr;
    auto found = known_.find(spelling);
    if (found == known_.end()) found = known_.emplace(spelling, types_.intern(reader_(spelling))).first;
    return found->second;
}

}  // namespace rh
