#include "exit_host/isolation/service_relay.hpp"

#include <functional>

namespace rh::exits {
namespace {

constexpr std::size_t most_held_bytes = std::size_t{1} << 20;

bool needs_answer(Tag tag) {
    return tag == Tag::LookUp || tag == Tag::Sql || tag == Tag::Run;
}

Failure abandoned() {
    return {.fault = Fault::Transient, .code = code::restart, .cause = "the runtime has given up this call"};
}

/// Each part of the result follows a mark: 'C' for the names, 'R' for a row, and at the end 'A' for the rows affected.
class RowWriter final : public RowSink {
public:
    explicit RowWriter(Writer& out) : out_(out) {}
    void columns(std::span<const std::string> names) override { out_.put('C', names); }
    void row(Row values) override { out_.put('R', values); }

private:
    Writer& out_;
};

}  // namespace

void ServiceRelay::begin_try(Child& child) {
    child_ = &child;
    held_.clear();
    held_bytes_ = 0;
    next_ = 0;
}

void ServiceRelay::hear(Tag tag, std::string_view message) {
    if (tag <= Tag::Log || tag > Tag::Run) return log_listener().hear(tag, message);
    if (needs_answer(tag)) {
        flush();
        return child_->send(Lane::Answers, serve(tag, message));
    }
    held_.push_back({tag, std::string(message)});
    held_bytes_ += message.size();
    if (held_bytes_ > most_held_bytes) flush();
}

void ServiceRelay::flush() {
    for (const Request& request : held_) serve(request.tag, request.message);
    held_.clear();
    held_bytes_ = 0;
}

void ServiceRelay::settle() {
    flush();
    throw_failure();
    if (next_ < done_.size()) throw Diverged();
}

const std::string& ServiceRelay::serve(Tag tag, std::string_view message) {
    const std::size_t hash = std::hash<std::string_view>()(message) + static_cast<std::size_t>(tag);
    if (next_ < done_.size()) {
        if (done_[next_].hash != hash) throw Diverged();
        return done_[next_++].answer;
    }
    Writer answer;
    try {
        throw_failure();
        Arena arena;
        carry_out(tag, Reader(message, arena), answer.start(Tag::Done));
    } catch (Loss) {
        throw;
    } catch (const Error& error) {
        failure_ = std::current_exception();
        answer.start(Tag::Failed, error.failure());
    } catch (...) {
        failure_ = std::current_exception();
        answer.start(Tag::Failed, abandoned());
    }
    ++next_;
    done_.push_back({hash, std::string(answer.view())});
    return done_.back().answer;
}

void ServiceRelay::carry_out(Tag tag, Reader request, Writer& answer) {
    using Fields = std::span<const NamedValue>;
    if (tag == Tag::Expect || tag == Tag::LookUp) {
        const auto lookup = request.take<std::size_t>();
        const auto key = request.take<Row>();
        if (lookup >= lookups_.size() || key.size() != lookups_[lookup].on.size()) throw Loss::Garbled;
        if (tag == Tag::Expect) return services_->expect(lookup, key);
        answer.put(services_->look_up(lookup, key));
        return;
    }
    if (tag == Tag::Stop) return services_->stop();
    const auto subject = request.take<std::string_view>();
    if (tag == Tag::Emit) {
        const auto row = request.take<Fields>();
        const auto kind = request.take<WriteKind>();
        if (kind == WriteKind::Mapped) throw Loss::Garbled;
        services_->emit(subject, row, kind);
    } else if (tag == Tag::Execute) {
        services_->execute(subject, request.take<Row>());
    } else if (tag == Tag::Put) {
        services_->put(subject, request.take<std::string_view>());
    } else if (tag == Tag::AfterCommit) {
        services_->after_commit(subject);
    } else if (tag == Tag::Count) {
        services_->count(subject, request.take<std::int64_t>());
    } else if (tag == Tag::Run) {
        answer.put(services_->run(subject, request.take<std::optional<Fields>>()));
    } else {
        RowWriter rows(answer);
        const std::uint64_t affected = services_->sql(subject, request.take<Row>(), &rows);
        answer.put('A', affected);
    }
}

void Dismisser::hear(Tag tag, std::string_view /*message*/) {
    if (!needs_answer(tag)) return;
    if (child_ == nullptr) throw Loss::Garbled;
    child_->send(Lane::Answers, Writer().start(Tag::Failed, abandoned()).view());
}

}  // namespace rh::exits
