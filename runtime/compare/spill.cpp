#include "compare/spill.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "source/posix_file.hpp"
#include "support/error.hpp"

namespace rh::comparison {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{256} * 1024;

using Kind = Value::Kind;
using Size = std::uint64_t;

[[noreturn]] void fail_on_spill() {
    const int cause = errno;
    fail(Fault::Fatal, code::full,
         fmt::format("cannot keep a temporary file in {}: {}", temporary_folder(),
                     std::generic_category().message(cause)),
         "set TMPDIR to a folder that has room");
}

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

std::size_t size_of(Value value) {
    if (value.is_string()) return 1 + sizeof(std::uint32_t) + value.as_string().size();
    return value.has_value() ? 1 + sizeof(std::int64_t) : 1;
}

}  // namespace

std::string temporary_folder() {
    const char* const named = std::getenv("TMPDIR");
    return named != nullptr && *named != '\0' ? named : "/tmp";
}

Spill::Spill() = default;
Spill::~Spill() = default;

std::uint64_t Spill::begin_record(std::size_t size) {
    if (used_ + sizeof(Size) + size > buffer_bytes && !buffer_.empty()) flush();
    if (const std::size_t end = used_ + sizeof(Size) + size; end > buffer_.size()) buffer_.resize(end);
    const Size stored = size;
    std::memcpy(&buffer_[used_], &stored, sizeof stored);
    const std::uint64_t place = flushed_ + used_;
    used_ += sizeof stored + size;
    return place;
}

std::uint64_t Spill::add(std::string_view record) {
    const std::uint64_t place = begin_record(record.size());
    record.copy(buffer_.data() + used_ - record.size(), record.size());
    return place;
}

std::uint64_t Spill::add(Row values, std::uint64_t number) {
    std::size_t size = sizeof number;
    for (const Value value : values) size += size_of(value);
    const std::uint64_t place = begin_record(size);
    char* out = buffer_.data() + used_ - size;
    put(out, number);
    for (const Value value : values) {
        put(out, static_cast<std::uint8_t>(value.kind()));
        if (value.is_string()) {
            const std::string_view bytes = value.as_string();
            put(out, static_cast<std::uint32_t>(bytes.size()));
            std::memcpy(out, bytes.data(), bytes.size());
            out += bytes.size();
        } else if (value.kind() == Kind::Integer) {
            put(out, value.as_integer());
        } else if (value.kind() == Kind::Real) {
            put(out, value.as_real());
        }
    }
    return place;
}

void Spill::flush() {
    if (!file_) {
        std::string path = temporary_folder() + "/rowhook-XXXXXX";
        const int number = mkostemp(path.data(), O_CLOEXEC);
        if (number < 0) fail_on_spill();
        file_ = std::make_unique<Descriptor>(number);
        unlink(path.c_str());
    }
    for (std::size_t done = 0; done < used_;) {
        const ssize_t written = write(file_->get(), &buffer_[done], used_ - done);
        if (written < 0 && errno != EINTR) fail_on_spill();
        done += written > 0 ? static_cast<std::size_t>(written) : 0;
    }
    flushed_ += used_;
    used_ = 0;
}

void Spill::copy(std::uint64_t place, void* out, std::size_t size) const {
    if (place >= flushed_) {
        std::memcpy(out, buffer_.data() + (place - flushed_), size);
        return;
    }
    for (std::size_t done = 0; done < size;) {
        const ssize_t got =
            pread(file_->get(), static_cast<char*>(out) + done, size - done, static_cast<off_t>(place + done));
        if (got == 0 || (got < 0 && errno != EINTR)) fail_on_spill();
        done += got > 0 ? static_cast<std::size_t>(got) : 0;
    }
}

void Spill::read(std::uint64_t place, std::string& record) const {
    Size size = 0;
    copy(place, &size, sizeof size);
    record.resize(size);
    copy(place + sizeof size, record.data(), size);
}

MutableRow SpiltRow::read(const Spill& spill, std::uint64_t place) {
    spill.read(place, record_);
    values_.clear();
    const char* in = record_.data();
    number_ = take<std::uint64_t>(in);
    while (in != record_.data() + record_.size()) {
        const auto kind = static_cast<Kind>(take<std::uint8_t>(in));
        if (kind == Kind::Text || kind == Kind::Bytes) {
            const auto size = take<std::uint32_t>(in);
            values_.push_back(kind == Kind::Text ? Value::text({in, size}) : Value::bytes({in, size}));
            in += size;
        } else if (kind == Kind::Integer) {
            values_.push_back(Value::integer(take<std::int64_t>(in)));
        } else if (kind == Kind::Real) {
            values_.push_back(Value::real(take<double>(in)));
        } else {
            values_.push_back(kind == Kind::Null ? Value::null() : Value());
        }
    }
    return values_;
}

}  // namespace rh::comparison
