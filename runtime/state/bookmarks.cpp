#include "state/bookmarks.hpp"

#include <algorithm>
#include <array>

#include "model/types/time.hpp"
#include "state/own_table.hpp"

namespace rh::state {
namespace {

enum Field { subscription, part, sequence, offset, line, digest, epoch, state, saved_at, field_count };
using BookmarkRow = std::array<Value, field_count>;

Table definition() {
    return {.name = "rowhook_bookmarks",
            .columns = {name_column("subscription"), name_column("part"), number_column("sequence"),
                        number_column("source_offset"), number_column("line"), number_column("digest"),
                        number_column("epoch"), text_column("state"), text_column("saved_at")},
            .key = {"subscription", "part"}};
}

[[noreturn]] void fail_overtaken() {
    fail(Fault::Transient, code::restart, "another runtime has moved or claimed the bookmark");
}

}  // namespace

void BookmarkTable::create(Target& target) {
    create_if_missing(target, definition());
}

BookmarkTable::BookmarkTable(Target& target, std::string subscription)
    : table_(open_if_present(target, definition())), subscription_(std::move(subscription)) {}

std::vector<Bookmark> BookmarkTable::load() {
    std::vector<Bookmark> bookmarks;
    if (!table_) return bookmarks;
    table_->scan(BookmarkRow{Value::text(subscription_)}, {.column = part}, [&](Row row) {
        bookmarks.push_back({string_of(row[part]), number_of(row[sequence]), number_of(row[offset]),
                             number_of(row[line]), number_of(row[digest]), number_of(row[epoch]),
                             string_of(row[state])});
    });
    return bookmarks;
}

std::uint64_t BookmarkTable::sequence_of(std::string_view its_part) {
    Arena arena;
    BookmarkRow row;
    const BookmarkRow match = {Value::text(subscription_), Value::text(its_part)};
    return table_ && table_->find(match, row, arena, RowLock::None) ? number_of(row[sequence]) : 0;
}

std::set<std::string> BookmarkTable::parts_older_than(std::chrono::microseconds age) {
    std::set<std::string> parts;
    if (!table_) return parts;
    Arena arena;
    // Times in UTC sort as their text does.
    const std::string_view limit =
        time::timestamp_from_ticks(time::now_micros() - age.count(), time::micros, true, arena);
    table_->scan(BookmarkRow{Value::text(subscription_)}, {.column = part}, [&](Row row) {
        if (string_of(row[saved_at]) <= limit) parts.insert(string_of(row[part]));
    });
    return parts;
}

void BookmarkTable::save(const Bookmark& bookmark, const Bookmark* former) {
    Arena arena;
    const BookmarkRow row = {Value::text(subscription_), Value::text(bookmark.part),  number(bookmark.sequence),
                             number(bookmark.offset),    number(bookmark.line),       number(bookmark.digest),
                             number(bookmark.epoch),     Value::text(bookmark.state), now(arena)};
    if (former != nullptr) {
        BookmarkRow match = {row[subscription], row[part], number(former->sequence), number(former->offset)};
        match[epoch] = number(former->epoch);
        if (table_->update(match, row, Reach::Key) == 0) fail_overtaken();
        return;
    }
    try {
        table_->insert(row);
    } catch (const Error& error) {
        if (error.failure().code == code::duplicate) fail_overtaken();
        throw;
    }
}

std::int64_t BookmarkTable::last_saved_at() {
    std::int64_t last = 0;
    if (!table_) return last;
    table_->scan(BookmarkRow{Value::text(subscription_)}, {.column = part}, [&](Row row) {
        if (number_of(row[sequence]) != 0) last = std::max(last, time::to_micros(string_of(row[saved_at])).value_or(0));
    });
    return last;
}

void BookmarkTable::remove(const std::string& its_part) {
    table_->remove(BookmarkRow{Value::text(subscription_), Value::text(its_part)}, Reach::Key);
}

void BookmarkTable::forget() {
    if (table_) table_->remove(BookmarkRow{Value::text(subscription_)}, Reach::All);
}

}  // namespace rh::state
