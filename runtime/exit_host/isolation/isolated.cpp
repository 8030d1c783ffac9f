#include "exit_host/isolation/isolated.hpp"

#include "exit_host/isolation/remote_library.hpp"

namespace rh::exits {
namespace {

class IsolatedExit final : public Exit {
public:
    IsolatedExit(RemoteLibrary& library, const ExitSetup& setup) : library_(library), remote_(library.create(setup)) {
        traits_ = remote_.facts.traits;
    }
    ~IsolatedExit() override { library_.tell(remote_, Tag::Destroy, "in its destructor"); }

    Verdict call(Call& call) override { return library_.call(remote_, call, nullptr); }

    void on_upcoming(std::span<Call> calls) override { library_.show_upcoming(remote_, calls); }

    Verdict on_conflict(Call& call, ConflictKind kind, Row current) override {
        const ConflictCall conflict = {kind, current};
        return library_.call(remote_, call, &conflict);
    }

    void on_commit() noexcept override {
        if (traits_.hears_commits) library_.tell(remote_, Tag::Commit, "in on_commit");
    }

    void on_rollback() noexcept override {
        if (traits_.hears_rollbacks) library_.tell(remote_, Tag::Rollback, "in on_rollback");
    }

    void on_schema_change(const SchemaChange& change) noexcept override {
        library_.tell(remote_, Tag::SchemaChange, "in on_schema_change", Writer().put(change).view());
    }

    void on_committed(std::string_view message) noexcept override {
        library_.tell(remote_, Tag::Committed, "in on_committed", Writer().put(message).view());
    }

    std::uint64_t life() override { return library_.generation(); }

    [[nodiscard]] bool works_ahead() const override { return remote_.works_ahead; }
    void preview(const Call& call) override { library_.preview(remote_, call); }
    void drop_previews() noexcept override { library_.drop_previews(); }

private:
    RemoteLibrary& library_;
    RemoteExit remote_;
};

class IsolatedLibrary final : public ExitLibrary {
public:
    IsolatedLibrary(const ExitConfig& config, const LibraryFile& file) : remote_(config, file) {}

    std::unique_ptr<Exit> create(const ExitSetup& setup) override {
        return std::make_unique<IsolatedExit>(remote_, setup);
    }
    [[nodiscard]] bool is_shared() const override { return remote_.is_shared(); }

private:
    RemoteLibrary remote_;
};

/// The members of an event that point to text.
std::vector<const char**> texts_of(rh_notify& event) {
    if (event.event == RH_NOTIFY_TABLE_STATISTICS64) {
        return {&event.data.table_statistics64.database, &event.data.table_statistics64.table};
    }
    if (event.event != RH_NOTIFY_INITIALIZE_EON) return {};
    auto& data = event.data.initialize_eon;
    return {&data.version, &data.operator_name, &data.user_name, &data.string};
}

/// An event is not tried twice, as what a notify exit does cannot be undone. A fresh host is first sent Initialize.
class IsolatedNotify {
public:
    IsolatedNotify(const NotifyConfig& config, const LibraryFile& file)
        : limits_(config.isolation),
          place_(config.place),
          load_(Writer().start(Tag::LoadNotify, config.function, file).view()),
          child_(Child::start(limits_, place_, load_, log_listener())) {}

    std::int32_t deliver(rh_notify& event) {
        Writer message;
        message.start(Tag::Notify, std::string_view(reinterpret_cast<const char*>(&event), sizeof event));
        for (const char** text : texts_of(event)) message.put(*text);
        try {
            revive();
            Reader result = child_->ask(message.view(), log_listener());
            if (event.event == RH_NOTIFY_INITIALIZE || event.event == RH_NOTIFY_INITIALIZE_EON) {
                initialize_ = message.view();
            }
            const auto feedback = result.take<std::uint32_t>();
            if (event.event == RH_NOTIFY_DML_ERROR) *event.data.dml_error.feedback = feedback;
            return result.take<std::int32_t>();
        } catch (const Loss loss) {
            throw Error(std::exchange(child_, nullptr)->autopsy(loss));
        }
    }

private:
    void revive() {
        if (child_ && !child_->has_ended()) return;
        child_.reset();
        child_ = Child::start(limits_, place_, load_, log_listener());
        if (!initialize_.empty()) child_->ask(initialize_, log_listener());
    }

    IsolationConfig limits_;
    std::string place_;
    std::string load_;
    std::string initialize_;
    std::unique_ptr<Child> child_;
};

}  // namespace

std::unique_ptr<ExitLibrary> load_isolated(const ExitConfig& config, const LibraryFile& file) {
    return std::make_unique<IsolatedLibrary>(config, file);
}

NotifyFunction load_notify_isolated(const NotifyConfig& config, const LibraryFile& file) {
    return
        [remote = std::make_shared<IsolatedNotify>(config, file)](rh_notify& event) { return remote->deliver(event); };
}

rh_notify read_event(Reader& reader, std::uint32_t& feedback) {
    rh_notify event = {};
    reader.take<std::string_view>().copy(reinterpret_cast<char*>(&event), sizeof event);
    for (const char** text : texts_of(event)) reader.get(*text);
    if (event.event == RH_NOTIFY_DML_ERROR) event.data.dml_error.feedback = &feedback;
    return event;
}

}  // namespace rh::exits
