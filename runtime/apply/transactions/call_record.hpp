#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ports/exit.hpp"

/// One call of an exit as a row of values, from which it can be made a second time without touching the target.
namespace rh {

/// What `on_conflict` gets beside the call.
struct ConflictAtHand {
    ConflictKind kind;
    Row current;
};

/// Hashes of what a call has had written.
class CallEffects {
public:
    void add_write(std::string_view subject, Row values);
    void add_write(std::string_view subject, std::span<const NamedValue> values);
    void end(const Call& call, Verdict verdict);

    /// An exit with a cache leaves out writes that it has made before, so only equal numbers of them can be compared.
    [[nodiscard]] bool contradict(const CallEffects& other) const {
        return outcome != other.outcome || (writes == other.writes && written != other.written);
    }

    std::uint64_t outcome = 0;
    std::uint64_t writes = 0;
    std::uint64_t written = 0;
};

/// Passes a call's services on, and notes the call with all the answers that it gets.
class CallRecording final : public Services {
public:
    /// Comes before the exit is called. What it notes must stay as it is until `end`.
    void begin(const Call& call, const ConflictAtHand* conflict, std::size_t version, Services& real);
    Row end(const Call& call, Verdict verdict);

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) override;
    std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) override;
    void execute(std::string_view statement, Row parameters) override;
    std::optional<Row> look_up(std::size_t lookup, Row key) override;
    void expect(std::size_t lookup, Row key) override { real_->expect(lookup, key); }
    std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) override;
    void put(std::string_view path, std::string_view bytes) override;
    void count(std::string_view counter, std::int64_t amount) override { real_->count(counter, amount); }
    void after_commit(std::string_view message) override { real_->after_commit(message); }
    void stop() override { real_->stop(); }

private:
    void add_answer(std::uint64_t request, std::uint64_t subject, Row answer);

    Services* real_ = nullptr;
    std::vector<Value> record_;
    CallEffects effects_;
    Arena arena_;
};

/// A recorded call, with services that write nothing and give the answers of the first time.
class CallPlayback final : public Services {
public:
    /// Answers what the exit did not ask the first time, since it then had the answer in a cache.
    class Reader {
    public:
        virtual std::uint64_t read(std::string_view statement, Row parameters, RowSink* rows) = 0;
        virtual std::optional<Row> read(std::size_t lookup, Row key) = 0;

    protected:
        ~Reader() = default;
    };

    /// The record must outlive this. The tables of the change and the call are left to be filled in from `version`.
    CallPlayback(MutableRow record, Arena& arena, Reader& reader);
    CallPlayback(const CallPlayback&) = delete;
    CallPlayback& operator=(const CallPlayback&) = delete;

    /// Whether the call, now that it has ended, has asked for something else to be written than the first time.
    bool has_diverged(const Call& ended, Verdict verdict);

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) override;
    std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) override;
    void execute(std::string_view statement, Row parameters) override { effects_.add_write(statement, parameters); }
    std::optional<Row> look_up(std::size_t lookup, Row key) override;
    void expect(std::size_t /*lookup*/, Row /*key*/) override {}
    std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) override;
    void put(std::string_view path, std::string_view bytes) override;
    void count(std::string_view /*counter*/, std::int64_t /*amount*/) override {}
    void after_commit(std::string_view /*message*/) override {}

    std::size_t version = 0;
    Change change;
    Call call;
    std::optional<ConflictAtHand> conflict;

private:
    struct Answer {
        std::uint64_t request = 0;
        std::uint64_t subject = 0;  ///< Of a write, whose answer also serves one with other values; else 0.
        Row values;
    };

    std::optional<Row> take_answer(std::uint64_t request, std::uint64_t subject);

    Reader& reader_;
    Occasion occasion_;
    std::vector<Answer> answers_;  ///< Those not given yet, the next one last.
    CallEffects first_effects_;
    CallEffects effects_;
};

}  // namespace rh
