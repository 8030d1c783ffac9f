#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "exit_host/loader/shared_library.hpp"
#include "ports/exit.hpp"

/// The messages between the runtime and the host of isolated exits. Both are of one build, and check that they are.
namespace rh::exits {

extern const std::string_view protocol;

/// The first byte of a message. Each request ends in one Done or Failed, and so does each LookUp, Sql and Run on the
/// way.
enum class Tag : std::uint8_t {
    // Requests to the host.
    Load,
    IsShared,
    Create,
    Define,  ///< The table versions of an exit's later calls. It alone has no reply.
    Call,
    Upcoming,
    Commit,
    Rollback,
    Committed,
    SchemaChange,
    Destroy,
    LoadNotify,
    Notify,
    Quit,
    // From the host, while it works on one.
    Log,
    Emit,
    Put,
    Count,
    AfterCommit,
    Stop,
    Execute,
    Expect,
    LookUp,
    Sql,
    Run,
    Done,
    Failed,
};

/// The other process has ended, has not answered in time, or has sent what cannot be read.
enum class Loss { Ended, Late, Garbled };

/// What the host needs to make an `ExitSetup`.
struct SetupCopy {
    PipelineConfig pipeline;
    TableRule rule;
    Table source;
    Table target;
    std::optional<ClassicTables> classic;
    std::vector<std::vector<std::string>> unique_indexes;
    ExitConfig exit;
};

/// What the runtime needs to know of a new exit.
struct ExitFacts {
    ExitTraits traits;
    std::vector<Column> target_columns;
};

/// The fixed part of a Call. The change and the final images follow.
struct CallHead {
    std::uint32_t exit = 0;
    Point point = Point::BeforeInsert;
    bool is_preview = false;
    bool is_conflict = false;  ///< The kind and the target's row come last.
};

// The members that cross. Of the configuration, these are the ones that the adapters read.
inline auto members(Type& x) {
    return std::tie(x.kind, x.length, x.precision, x.scale, x.spelling, x.meaning, x.is_fixed, x.limit, x.zeros,
                    x.labels, x.element);
}
inline auto members(Column& x) {
    return std::tie(x.name, x.type, x.nullable, x.max_bytes, x.encoding, x.generated, x.undeclared, x.former_names,
                    x.rounds);
}
inline auto members(Table& x) {
    return std::tie(x.schema, x.name, x.columns, x.key);
}
inline auto members(ClassicTables& x) {
    return std::tie(x.source, x.final);
}
inline auto members(Param& x) {
    return std::tie(x.kind, x.key, x.text, x.items);
}
inline auto members(ExitConfig& x) {
    return std::tie(x.place, x.name, x.kind, x.function, x.points, x.columns, x.params, x.partial_images);
}
inline auto members(ColumnRule& x) {
    return std::tie(x.target, x.kind, x.source, x.constant);
}
inline auto members(TableRule& x) {
    return std::tie(x.place, x.source, x.into, x.routes, x.mapping, x.columns);
}
inline auto members(TargetConfig& x) {
    return std::tie(x.type);
}
inline auto members(PipelineConfig& x) {
    return std::tie(x.name, x.source_id, x.targets);
}
inline auto members(SetupCopy& x) {
    return std::tie(x.pipeline, x.rule, x.source, x.target, x.classic, x.unique_indexes, x.exit);
}
inline auto members(SchemaChange& x) {
    return std::tie(x.kind, x.name, x.former);
}
inline auto members(Lookup& x) {
    return std::tie(x.table, x.on, x.columns, x.last_by);
}
inline auto members(ExitTraits& x) {
    return std::tie(x.points, x.settles_conflicts, x.hears_commits, x.hears_rollbacks, x.sees_upcoming,
                    x.takes_messages, x.shares_state, x.widened, x.tables, x.lookups, x.reads);
}
inline auto members(ExitFacts& x) {
    return std::tie(x.traits, x.target_columns);
}
inline auto members(LibraryFile& x) {
    return std::tie(x.place, x.path, x.bytes);
}
inline auto members(Failure& x) {
    return std::tie(x.fault, x.code, x.cause, x.advice, x.place, x.values, x.driver_code);
}
inline auto members(NamedValue& x) {
    return std::tie(x.name, x.value);
}
inline auto members(Origin& x) {
    return std::tie(x.sequence, x.digest, x.record_number, x.timestamp, x.part, x.position, x.member, x.commit_id,
                    x.journal, x.system, x.user, x.job, x.job_user, x.job_number, x.program, x.source_position,
                    x.is_partial);
}
inline auto members(Occasion& x) {
    return std::tie(x.point, x.fate, x.code, x.message);
}
inline auto members(CallHead& x) {
    return std::tie(x.exit, x.point, x.is_preview, x.is_conflict);
}
inline auto members(Change& x) {
    return std::tie(x.operation, x.delivery, x.has_placeholder, x.before, x.after, x.origin);
}

/// The last value of each enumeration that crosses. A wild write can leave any other in a message.
constexpr std::tuple last_values{Tag::Failed,
                                 TypeKind::Other,
                                 Family::Other,
                                 Encoding::Nanos,
                                 Generated::Computed,
                                 Param::Kind::Map,
                                 ExitKind::Classic,
                                 ColumnRule::Kind::Journal,
                                 MappingKind::ConsolidateMany,
                                 Fault::Fatal,
                                 Operation::RefreshEnd,
                                 Delivery::Refresh,
                                 Point::SetAside,
                                 Fate::Waiting,
                                 WriteKind::Add,
                                 Verdict::Handled,
                                 ConflictKind::Differs,
                                 SchemaChange::Kind::PartitionRemoved};

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept Composite = requires(T& object) {
    members(object);
};

class Writer {
public:
    template <class... Items>
    Writer& put(const Items&... items) {
        (write(items), ...);
        return *this;
    }

    /// Begins a new message.
    template <class... Items>
    Writer& start(Tag tag, const Items&... items) {
        clear();
        return put(tag, items...);
    }

    void append(const void* data, std::size_t size) {
        if (size_ + size > bytes_.size()) bytes_.resize(2 * (size_ + size));
        std::memcpy(bytes_.data() + std::exchange(size_, size_ + size), data, size);
    }

    void clear() { size_ = 0; }
    [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

private:
    template <Plain T>
    void write(const T& item) {
        append(&item, sizeof item);
    }

    template <Composite T>
    void write(const T& item) {
        std::apply([this](const auto&... each) { this->put(each...); }, members(const_cast<T&>(item)));
    }

    void write_size(std::size_t size) { write(static_cast<std::uint32_t>(size)); }

    void write(std::string_view text) {
        write_size(text.size());
        if (!text.empty()) append(text.data(), text.size());
    }

    /// With its NUL, so that the reader can point at it.
    void write(const char* text) { *text == '\0' ? write('\0') : append(text, std::strlen(text) + 1); }

    void write(const Value& value) {
        write(static_cast<std::uint8_t>(value.kind()));
        if (value.is_string()) write(value.as_string());
        if (value.kind() == Value::Kind::Integer) write(value.as_integer());
        if (value.kind() == Value::Kind::Real) write(value.as_real());
    }

    template <class T>
    void write(std::span<T> items) {
        write_size(items.size());
        for (const T& item : items) write(item);
    }

    template <class T>
    void write(const std::vector<T>& items) {
        write(std::span<const T>(items));
    }

    template <class T>
    void write(const std::optional<T>& item) {
        write(item.has_value());
        if (item) write(*item);
    }

    std::vector<char> bytes_;
    std::size_t size_ = 0;
};

/// Text that it gives as a view points into the message, and spans into the arena. It throws `Loss::Garbled`.
class Reader {
public:
    Reader(std::string_view message, Arena& arena) : rest_(message), arena_(&arena) {}

    template <class T>
    T take() {
        T item{};
        read(item);
        return item;
    }

    template <class... Items>
    void get(Items&... items) {
        (read(items), ...);
    }

    [[nodiscard]] bool at_end() const { return rest_.empty(); }

private:
    std::string_view bytes(std::size_t size) {
        if (size > rest_.size()) throw Loss::Garbled;
        const std::string_view taken(rest_.data(), size);
        rest_.remove_prefix(size);
        return taken;
    }

    /// Every item takes at least a byte.
    std::size_t read_size() {
        const std::size_t size = take<std::uint32_t>();
        if (size > rest_.size()) throw Loss::Garbled;
        return size;
    }

    template <Plain T>
    void read(T& item) {
        std::memcpy(&item, bytes(sizeof item).data(), sizeof item);
        if constexpr (std::is_enum_v<T>) {
            if (item < T{} || item > std::get<T>(last_values)) throw Loss::Garbled;
        }
    }

    void read(bool& flag) {
        const auto byte = take<std::uint8_t>();
        if (byte > 1) throw Loss::Garbled;
        flag = byte == 1;
    }

    template <Composite T>
    void read(T& item) {
        std::apply([this](auto&... each) { this->get(each...); }, members(item));
    }

    void read(std::string_view& text) { text = bytes(read_size()); }
    void read(std::string& text) { text = bytes(read_size()); }
    void read(const char*& text) {
        text = bytes(rest_.starts_with('\0') ? 1 : std::min(rest_.find('\0'), rest_.size()) + 1).data();
    }

    void read(Value& value) {
        switch (static_cast<Value::Kind>(take<std::uint8_t>())) {
            case Value::Kind::Absent: value = {}; return;
            case Value::Kind::Null: value = Value::null(); return;
            case Value::Kind::Integer: value = Value::integer(take<std::int64_t>()); return;
            case Value::Kind::Real: value = Value::real(take<double>()); return;
            case Value::Kind::Text: value = Value::text(take<std::string_view>()); return;
            case Value::Kind::Bytes: value = Value::bytes(take<std::string_view>()); return;
        }
        throw Loss::Garbled;
    }

    template <class T>
    void read(std::span<T>& items) {
        const std::size_t size = read_size();
        auto* first = arena_->make_array<std::remove_const_t<T>>(size);
        for (std::size_t i = 0; i < size; ++i) read(first[i]);
        items = {first, size};
    }

    template <class T>
    void read(std::vector<T>& items) {
        items.resize(read_size());
        for (T& item : items) read(item);
    }

    template <class T>
    void read(std::optional<T>& item) {
        if (take<bool>()) item = take<T>();
    }

    std::string_view rest_;
    Arena* arena_;
};

}  // namespace rh::exits
