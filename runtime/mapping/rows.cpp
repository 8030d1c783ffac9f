#include "mapping/rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/row_json.hpp"

namespace rh {
namespace {

constexpr const char* send_more =
    "set `key`, or have the source send the old row: a wider replica identity, such as REPLICA IDENTITY FULL";

}  // namespace

Rows::Rows(const MappingParts& parts)
    : rule_(parts.rule),
      images_(parts.images),
      key_(parts.images.key()),
      table_(parts.table),
      sharing_(parts.sharing),
      key_is_enforced_(parts.shape.key_is_enforced),
      match_(parts.shape.final.columns.size()) {}

Row Rows::match(Row image) {
    if (key_.empty()) return match_whole_image(image);
    for (const std::size_t index : key_) {
        if (image[index].is_absent()) {
            fail(
                Fault::Row, code::no_key,
                fmt::format("the change names no row: it lacks the key column {}", images_.table().columns[index].name),
                send_more);
        }
        match_[index] = image[index];
    }
    return match_;
}

Row Rows::match_whole_image(Row image) {
    std::size_t present = 0;
    for (const ImageMapper::Copy& copy : images_.copies()) {
        match_[copy.to] = image[copy.to];
        present += image[copy.to].is_absent() ? 0 : 1;
    }
    for (const ImageMapper::Constant& constant : images_.constants()) match_[constant.to] = image[constant.to];
    if (present == 0)
        fail(Fault::Row, code::no_key, "the change names no row: it has no key and no before image", send_more);
    // Equal rows can stand in for each other, but rows that are equal only in part cannot.
    if (present < images_.copies().size() && table_.count(match_) > 1) {
        fail_on_match(code::no_key, "the table has no key, and the partial before image fits several rows", send_more);
    }
    return match_;
}

bool Rows::same_key(Row a, Row b) const {
    return std::all_of(key_.begin(), key_.end(),
                       [&](std::size_t index) { return b[index].is_absent() || a[index] == b[index]; });
}

bool Rows::find(Row image, MutableRow out, Arena& arena) {
    return table_.find(match(image), out, arena, RowLock::Exclusive);
}

void Rows::create(const Write& write) {
    require_whole(write);
    if (!is_atomic() && table_.count(match(write.new_row)) > 0) {
        fail_on_match(code::duplicate, "a row with this key is already in the target",
                      "remove that row, or use `mapping: adaptive`");
    }
    table_.insert(write.new_row);
}

bool Rows::update(Row image, Row values) {
    if (!is_one(table_.update(match(image), values, reach()))) return false;
    if (!is_atomic() && !same_key(image, values)) {
        for (const std::size_t index : key_) {
            if (!values[index].is_absent()) match_[index] = values[index];
        }
        if (table_.count(match_) > 1) {
            fail_on_match(code::duplicate, "a row with the new key is already in the target", "remove that row");
        }
    }
    return true;
}

bool Rows::remove(Row image) {
    return is_one(table_.remove(match(image), reach()));
}

bool Rows::upsert(const Write& write) {
    // With no key, nothing says that an inserted row is one that is there already.
    const bool may_exist = !key_.empty() || write.change.operation != Operation::Insert;
    if (may_exist && update(write.old_row, write.new_row)) return false;
    if (!same_key(write.old_row, write.new_row) && update(write.new_row, write.new_row)) return false;
    create(write);
    return true;
}

void Rows::remove_own() {
    std::vector<Value> own(match_.size());
    bool is_marked = false;
    for (const ImageMapper::Constant& constant : images_.constants()) {
        if (sharing_ != Sharing::ByRows && std::count(key_.begin(), key_.end(), constant.to) == 0) continue;
        own[constant.to] = constant.value;
        is_marked = true;
    }
    if (is_marked) {
        table_.remove(own, Reach::All);
    } else {
        table_.clear();
    }
}

void Rows::require_whole(const Write& write) const {
    const Change& change = write.change;
    if (rule_.on_absent == OnAbsent::Default || (change.operation != Operation::Update && !change.has_placeholder))
        return;
    for (const ImageMapper::Copy& copy : images_.copies()) {
        if (!write.new_row[copy.to].is_absent() || (!change.after.empty() && !change.after[copy.from].is_absent()))
            continue;
        fail(Fault::Row, code::absent,
             fmt::format("a row must be created, but the source did not send its column {}",
                         change.table->columns[copy.from].name),
             "refresh the table, or set `on_absent` to `default`, or to `fetch` on a PostgreSQL source");
    }
}

void Rows::fail_missing(Row image) {
    match(image);
    fail_on_match(code::missing,
                  key_.empty() ? "no row of the target equals the before image" : "the target has no row with this key",
                  "refresh the table, or use `mapping: adaptive` or a `conflict` rule");
}

Reach Rows::reach() const {
    if (key_.empty()) return Reach::AnyOne;
    return key_is_enforced_ ? Reach::Key : Reach::All;
}

bool Rows::is_one(std::uint64_t rows) {
    if (rows > 1) {
        fail_on_match(code::no_key, fmt::format("the key fits {} rows of the target", rows),
                      "set `key` to columns that are unique");
    }
    return rows == 1;
}

void Rows::fail_on_match(const char* code, std::string cause, std::string advice) const {
    throw Error({.fault = Fault::Row,
                 .code = code,
                 .cause = std::move(cause),
                 .advice = std::move(advice),
                 .values = row_as_json(images_.table(), match_)});
}

}  // namespace rh
