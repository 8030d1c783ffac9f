#include "state/spill.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rh {
namespace {

using Size = std::uint64_t;

/// The kernel's work on each new page is much of a comparison's cost, so records are kept short. A record starts with
/// its size, and a value with its kind and its size, in one byte where that is small.
constexpr std::uint8_t long_record = 255;
constexpr std::size_t long_value = 31;
constexpr int kind_bits = 3;

template <class Number>
void put(char*& out, Number number) {
    std::memcpy(out, &number, sizeof number);
    out += sizeof number;
}

template <class Number>
Number take(const char*& in) {
    Number number;
    std::memcpy(&number, in, sizeof number);
    in += sizeof number;
    return number;
}

std::size_t most_bytes_of(Value value) {
    return 1 + sizeof(std::uint64_t) + (value.is_string() ? value.as_string().size() : 0);
}

void put_value(char*& out, Value value) {
    const auto put_head = [&](std::size_t size) {
        put(out, static_cast<std::uint8_t>(size << kind_bits | static_cast<std::size_t>(value.kind())));
    };
    if (value.is_string()) {
        const std::string_view bytes = value.as_string();
        put_head(std::min(bytes.size(), long_value));
        if (bytes.size() >= long_value) put(out, static_cast<std::uint32_t>(bytes.size()));
        std::memcpy(out, bytes.data(), bytes.size());
        out += bytes.size();
    } else if (value.kind() == Value::Kind::Real) {
        put_head(sizeof(double));
        put(out, value.as_real());
    } else if (value.kind() != Value::Kind::Integer) {
        put_head(0);
    } else if (const auto narrow = static_cast<std::int32_t>(value.as_integer()); narrow == value.as_integer()) {
        put_head(sizeof narrow);
        put(out, narrow);
    } else {
        put_head(sizeof(std::int64_t));
        put(out, value.as_integer());
    }
}

Value take_value(const char*& in) {
    const auto head = take<std::uint8_t>(in);
    const auto kind = static_cast<Value::Kind>(head & ((1U << kind_bits) - 1));
    std::size_t size = head >> kind_bits;
    if (kind == Value::Kind::Absent) return {};
    if (kind == Value::Kind::Null) return Value::null();
    if (kind == Value::Kind::Real) return Value::real(take<double>(in));
    if (kind == Value::Kind::Integer)
        return Value::integer(size == sizeof(std::int32_t) ? take<std::int32_t>(in) : take<std::int64_t>(in));
    if (size == long_value) size = take<std::uint32_t>(in);
    const std::string_view bytes(in, size);
    in += size;
    return kind == Value::Kind::Text ? Value::text(bytes) : Value::bytes(bytes);
}

}  // namespace

template <class Write>
std::uint64_t Spill::add_record(std::size_t most_bytes, Write write) {
    const std::size_t head = most_bytes < long_record ? 1 : 1 + sizeof(Size);
    if (used_ + head + most_bytes > most_in_memory_ && !buffer_.empty()) flush();
    if (const std::size_t end = used_ + head + most_bytes; end > buffer_.size()) buffer_.resize(end);
    char* out = &buffer_[used_];
    const auto size = static_cast<Size>(write(out + head) - (out + head));
    put(out, head == 1 ? static_cast<std::uint8_t>(size) : long_record);
    if (head > 1) put(out, size);
    return flushed_ + std::exchange(used_, used_ + head + size);
}

std::uint64_t Spill::add(std::string_view record) {
    return add_record(record.size(), [&](char* out) { return out + record.copy(out, record.size()); });
}

std::uint64_t Spill::add(Row values, std::uint64_t number) {
    const Value first = Value::integer(static_cast<std::int64_t>(number));
    std::size_t most_bytes = most_bytes_of(first);
    for (const Value value : values) most_bytes += most_bytes_of(value);
    return add_record(most_bytes, [&](char* out) {
        put_value(out, first);
        for (const Value value : values) put_value(out, value);
        return out;
    });
}

void Spill::flush() {
    if (!file_) file_ = std::make_unique<TemporaryFile>();
    file_->append(buffer_.data(), used_);
    flushed_ += used_;
    used_ = 0;
}

void Spill::copy(std::uint64_t place, void* out, std::size_t size) const {
    if (place >= flushed_) {
        std::memcpy(out, buffer_.data() + (place - flushed_), size);
    } else {
        file_->read(place, static_cast<char*>(out), size);
    }
}

void Spill::clear() noexcept {
    file_.reset();
    flushed_ = 0;
    used_ = 1;
}

std::uint64_t Spill::read(std::uint64_t place, std::string& record) const {
    std::uint8_t short_size = 0;
    copy(place++, &short_size, 1);
    Size size = short_size;
    if (short_size == long_record) {
        copy(place, &size, sizeof size);
        place += sizeof size;
    }
    record.resize(size);
    copy(place, record.data(), size);
    return place + size;
}

MutableRow SpiltRow::read(const Spill& spill, std::uint64_t place) {
    next_place_ = spill.read(place, record_);
    values_.clear();
    const char* in = record_.data();
    number_ = static_cast<std::uint64_t>(take_value(in).as_integer());
    while (in != record_.data() + record_.size()) values_.push_back(take_value(in));
    return values_;
}

}  // namespace rh
