#include "sources/postgres/stream/slot_drain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sources/postgres/stream/wire.hpp"

namespace rh::postgres {
namespace {

constexpr std::size_t block_bytes = std::size_t{256} * 1024;
constexpr std::size_t copy_header_bytes = 19;
constexpr Duration between_looks(50);

/// What stands before each message in a block.
struct Head {
    Lsn position = 0;
    std::uint64_t size = 0;
};

struct Closing {};

/// The server decodes a whole chunk before it sends any of it, and the target starves meanwhile, so chunks start small.
/// But it also reads the log again from the slot's restart point for each, so once that is costly they double.
std::uint64_t chunk_after(std::uint64_t messages_read) {
    constexpr std::uint64_t first = 20'000;
    constexpr std::uint64_t steady = 150'000;
    constexpr std::uint64_t cheap_to_read_again = 1'000'000;
    constexpr std::uint64_t largest = 4'000'000;
    if (messages_read < cheap_to_read_again) return std::clamp(3 * messages_read, first, steady);
    return std::min(messages_read, largest);
}

}  // namespace

SlotDrain::SlotDrain(Connection connection, const SourceSettings& config, Lsn position, std::uint64_t most_bytes)
    : connection_(std::move(connection)),
      copy_name_(fmt::format("rowhook_catch_up_{}", PQbackendPID(connection_.handle()))),
      publication_(config.publication),
      most_bytes_(most_bytes) {
    connection_.run("SET work_mem = '64MB'");
    const Result copied =
        connection_.run("SELECT lsn FROM pg_copy_logical_replication_slot($1, $2, true)", {config.slot, copy_name_});
    if (parse_lsn(copied.text(0, 0)) < position)
        connection_.run("SELECT pg_replication_slot_advance($1, $2)", {copy_name_, format_lsn(position)});
    if (copy_position() != position)
        fail(Fault::Transient, code::restart, "the copy of the slot does not start at the bookmark");
    thread_ = std::thread([this, position] { run(position); });
}

SlotDrain::~SlotDrain() {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    changed_.notify_all();
    // The thread cannot look up while the server decodes a chunk.
    while (!changed_.wait_for(lock, between_looks, [&] { return has_ended_; })) canceller_.cancel();
    lock.unlock();
    thread_.join();
}

std::optional<Frame> SlotDrain::next() {
    if (unread_.empty()) {
        const std::lock_guard lock(mutex_);
        if (blocks_.empty()) {
            if (failure_) std::rethrow_exception(failure_);
            return std::nullopt;
        }
        unread_ = reading_ = std::move(blocks_.front());
        blocks_.pop_front();
        bytes_ -= reading_.size();
        changed_.notify_all();
    }
    Head head;
    std::memcpy(&head, unread_.data(), sizeof head);
    const std::string_view message = unread_.substr(sizeof head, head.size);
    unread_.remove_prefix(sizeof head + head.size);
    return Frame{head.position, message};
}

void SlotDrain::wait(Duration longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest, [&] { return !blocks_.empty() || failure_; });
}

void SlotDrain::run(Lsn position) noexcept {
    std::exception_ptr failure;
    try {
        bool has_more = true;
        for (std::uint64_t messages_read = 0; has_more;) {
            const std::uint64_t messages = chunk_after(messages_read);
            const std::optional<std::uint64_t> count = read_chunk(messages);
            if (count) position = copy_position();
            has_more = count >= messages;
            messages_read += count.value_or(0);
        }
        keep(position, {});
        hand_over();
    } catch (...) {
        failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    has_ended_ = true;
    changed_.notify_all();
}

Lsn SlotDrain::copy_position() {
    return parse_lsn(
        connection_.run("SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = $1", {copy_name_})
            .text(0, 0));
}

/// Nothing where the server refuses the chunk, as for want of temporary space. The stream can then go on from its
/// start.
std::optional<std::uint64_t> SlotDrain::read_chunk(std::uint64_t messages) {
    std::uint64_t count = 0;
    try {
        connection_.run(fmt::format(
            "COPY (SELECT lsn, data FROM pg_logical_slot_get_binary_changes({}, NULL, {}, 'proto_version', '1', "
            "'publication_names', {})) TO STDOUT (FORMAT binary)",
            quote_text(copy_name_), messages, quote_text(quote_name(publication_))));
        read_rows(count);
    } catch (const Error& error) {
        if (count > 0 || error.failure().code == code::connection) throw;
        return std::nullopt;
    }
    return count;
}

void SlotDrain::read_rows(std::uint64_t& count) {
    PGconn* const handle = connection_.handle();
    CopyReader copy(connection_);
    for (CopyReader::Got got; (got = copy.next()) != CopyReader::Got::End;) {
        if (got == CopyReader::Got::Nothing) {
            if (const std::lock_guard lock(mutex_); is_closing_) throw Closing();
            await_input(PQsocket(handle), between_looks);
            continue;
        }
        WireReader in({copy.message().data(), copy.message().size()});
        if (count == 0) in.bytes(copy_header_bytes);
        if (in.number<std::int16_t>() < 0) continue;
        in.number<std::int32_t>();
        const auto position = in.number<Lsn>();
        keep(position, in.bytes(in.number<std::uint32_t>()));
        if (filling_.size() >= block_bytes) hand_over();
        ++count;
    }
    hand_over();
}

void SlotDrain::keep(Lsn position, std::string_view message) {
    const Head head{position, message.size()};
    if (filling_.empty()) filling_.reserve(block_bytes + block_bytes / 8);
    filling_.append(reinterpret_cast<const char*>(&head), sizeof head).append(message);
}

void SlotDrain::hand_over() {
    if (filling_.empty()) return;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closing_ || blocks_.empty() || bytes_ < most_bytes_; });
    if (is_closing_) throw Closing();
    bytes_ += filling_.size();
    blocks_.push_back(std::exchange(filling_, {}));
    changed_.notify_all();
}

}  // namespace rh::postgres
